#include <cuglow/error.hpp>

#include <utility>

namespace cuglow {

namespace {

std::string without_full_stop(std::string text) {
  if (text.ends_with('.')) text.pop_back();
  return text;
}

/// A cause often quotes another program's message, which may have a full stop of its own.
std::string as_sentences(const std::string& call, const std::string& cause, const std::string& remedy) {
  const std::string what = call + ": " + without_full_stop(cause) + ".";
  return remedy.empty() ? what : what + " " + without_full_stop(remedy) + ".";
}

}  // namespace

Error::Error(ErrorCode code, std::string call, std::string cause, std::string remedy, int driver_result)
    : std::runtime_error(as_sentences(call, cause, remedy)),
      code_(code),
      call_(std::move(call)),
      cause_(std::move(cause)),
      remedy_(without_full_stop(std::move(remedy))),
      driver_result_(driver_result) {}

}  // namespace cuglow
