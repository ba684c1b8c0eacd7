#include "viewer/scene/constants.hpp"

#include <algorithm>

namespace cuglow::viewer {

void Constants::set_bytes(std::string_view name, std::span<const std::byte> value) {
  auto known = sent_.find(name);
  if (known == sent_.end()) {
    // An edit may delete any slider or buffer, and the viewer then stops writing it.
    program_.need_variable(name, Need::optional);
    // Each build's manifest says what to write, and a buffer whose elements have changed starts again.
    program_.allow_layout_change(name);
    known = sent_.try_emplace(std::string{name}).first;
  } else if (std::ranges::equal(known->second, value)) {
    return;
  }
  known->second.assign(value.begin(), value.end());
  // The driver takes its own copy of pageable bytes before it returns.
  program_.write_bytes(stream_, name, value);
}

void Constants::forget() {
  for (const auto& entry : sent_) program_.release_variable(entry.first);
  sent_.clear();
}

}  // namespace cuglow::viewer
