#include "live/stream_order.hpp"

#include <cuglow/error.hpp>

#include <algorithm>

#include "live/relaxed_capture.hpp"

namespace cuglow::detail {
namespace {

// The first launch on each further stream may allocate.
constexpr std::size_t usual_stream_count = 64;

bool is_capturing(const StreamRef& stream) {
  const ContextScope scope{stream.context()};
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  driver().cuStreamIsCapturing(stream.handle(), &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace

StreamOrder::StreamOrder(const ContextRef& context) : swaps_(context), scratch_(context), swapped_(context) {
  users_.reserve(usual_stream_count);
}

StreamOrder::~StreamOrder() {
  try {
    for (const User& user : users_) {
      if (user.keep_alive) follow(user);
    }
    swaps_.synchronize();
  } catch (const Error&) {
    return;  // The context is lost, and its work with it.
  }
}

void StreamOrder::use(const StreamRef& stream) {
  if (stream.context() != swaps_.context()) {
    throw Error{ErrorCode::wrong_context, "LiveProgram",
                "the stream and the program are in different CUDA contexts",
                "Use a stream of the program's context"};
  }
  if (std::ranges::any_of(users_, [&](const User& user) { return user.stream.handle() == stream.handle(); }))
    return;

  // Let go of the streams whose owners have gone.
  for (std::size_t index = users_.size(); index-- > 0;) {
    if (users_[index].stream.is_orphaned()) forget(users_[index].stream);
  }
  if (is_capturing(stream)) {
    // A graph cannot wait for an event from outside it.
    const RelaxedCapture relaxed;
    swapped_.synchronize();
  } else {
    stream.wait_for(swapped_);
  }
  users_.push_back({stream, stream.keep_alive()});
}

void StreamOrder::forget(const StreamRef& stream) {
  const auto user =
      std::ranges::find(users_, stream.handle(), [](const User& each) { return each.stream.handle(); });
  if (user == users_.end()) return;
  follow(*user);
  users_.erase(user);
}

StreamRef StreamOrder::begin_swap() {
  for (const User& user : users_) follow(user);
  users_.clear();
  return swaps_;
}

void StreamOrder::end_swap() { swapped_.record(swaps_); }

void StreamOrder::follow(const User& user) {
  scratch_.record(user.stream);
  swaps_.wait_for(scratch_);
}

}  // namespace cuglow::detail
