#pragma once

#include <cuglow/source.hpp>

#include <chrono>
#include <memory>
#include <span>
#include <stop_token>
#include <vector>

namespace cuglow {

namespace detail {
class WatchedFiles;
}

struct WatchOptions {
  /// The system's change events give a quick answer, but network and container mounts send none.
  bool use_events = true;
  /// How often the files are looked at anyway.
  std::chrono::milliseconds interval{200};
};

/// Waits for files to change. Only content counts: a save that changes nothing is no change, and one that
/// keeps the size and timestamp is. One thread at a time.
class FileWatcher {
 public:
  explicit FileWatcher(const WatchOptions& options = {});
  FileWatcher(FileWatcher&&) noexcept;
  FileWatcher& operator=(FileWatcher&&) noexcept;
  ~FileWatcher();

  /// Blocks until the disk differs from one of `files`, such as a Compilation's inputs. Returns false if it
  /// was stopped first. A file that vanishes or empties, as in the middle of a save, gets a moment to return.
  bool wait_for_change(std::span<const InputFile> files, const std::stop_token& stop = {});
  /// The files of the last wait_for_change(), as it saw them when it returned true. It reads nothing.
  [[nodiscard]] std::vector<InputFile> last_seen() const;

 private:
  WatchOptions options_;
  std::unique_ptr<detail::WatchedFiles> files_;
};

}  // namespace cuglow
