#include "viewer/input/file_change.hpp"

#include <utility>

namespace cuglow::viewer {

FileChange::Stamp FileChange::look() const {
  std::error_code missing;
  const Stamp stamp{std::filesystem::file_size(file_, missing),
                    std::filesystem::last_write_time(file_, missing)};
  return missing ? Stamp{} : stamp;
}

bool FileChange::has_happened() {
  const Clock::time_point now = Clock::now();
  if (now < next_look_) return false;
  next_look_ = now + std::chrono::milliseconds{100};
  const Stamp stamp = look();
  const bool has_rested = std::exchange(seen_, stamp) == stamp;
  return has_rested && stamp != Stamp{} && std::exchange(reported_, stamp) != stamp;
}

}  // namespace cuglow::viewer
