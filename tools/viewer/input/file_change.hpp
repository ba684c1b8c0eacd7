#pragma once

#include <chrono>
#include <filesystem>

namespace cuglow::viewer {

/// Notices that a file was written again, by its size and its time. Unlike a FileWatcher it never reads the
/// file, which may be large, and it needs no thread.
class FileChange {
 public:
  /// Make it before reading the file, so that no change falls between the two.
  explicit FileChange(std::filesystem::path file) : file_(std::move(file)) {}

  /// True once for each change, when the file is there and has rested for a moment. It looks at the disk ten
  /// times a second at most.
  bool has_happened();

 private:
  using Clock = std::chrono::steady_clock;
  using Stamp = std::pair<std::uintmax_t, std::filesystem::file_time_type>;

  [[nodiscard]] Stamp look() const;

  std::filesystem::path file_;
  Stamp reported_ = look(), seen_ = reported_;
  Clock::time_point next_look_;
};

}  // namespace cuglow::viewer
