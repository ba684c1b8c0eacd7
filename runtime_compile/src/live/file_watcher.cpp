#include <cuglow/file_watcher.hpp>

#include <algorithm>
#include <utility>
#include <vector>

#include "live/folder_events.hpp"

namespace cuglow {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// FAT keeps times to two seconds, so for that long an equal stamp proves nothing.
constexpr auto coarsest_timestamp = 2500ms;
constexpr auto longest_save = 150ms;

/// Ordered by urgency.
enum class Status { same, mid_save, changed };

class WatchedFile {
 public:
  explicit WatchedFile(const InputFile& file) : file_(&file) {}

  Status look(Clock::time_point now) {
    const auto stamp = detail::FileStamp::of(file_->path);
    if (stamp != stamp_) {
      stamp_ = stamp;
      stamp_seen_ = now;
      trusted_ = false;
    }
    if (trusted_) return Status::same;
    if (file_->matches_disk()) {
      trusted_ = now - stamp_seen_ > coarsest_timestamp;
      return Status::same;
    }
    return stamp.size == 0 && now - stamp_seen_ < longest_save ? Status::mid_save : Status::changed;
  }

 private:
  const InputFile* file_;
  std::optional<detail::FileStamp> stamp_;
  Clock::time_point stamp_seen_;
  bool trusted_ = false;
};

// Folders rather than files, since a save by rename makes a new file.
std::set<fs::path> folders_around(std::span<const InputFile> files) {
  std::set<fs::path> folders;
  std::error_code error;
  for (const InputFile& file : files) {
    fs::path folder = file.path.parent_path();
    while (!folders.contains(folder) && folder.has_relative_path() && !fs::exists(folder, error)) {
      folder = folder.parent_path();
    }
    folders.insert(folder);
    if (fs::is_symlink(file.path, error)) folders.insert(fs::canonical(file.path, error).parent_path());
  }
  return folders;
}

// Until the answer holds, since a folder that is made between the look and the watch sends no event.
void watch_folders(detail::FolderEvents& events, std::span<const InputFile> files) {
  std::set<fs::path> watched;
  std::set<fs::path> wanted = folders_around(files);
  do {
    events.watch(wanted);
    watched = std::exchange(wanted, folders_around(files));
  } while (wanted != watched);
}

}  // namespace

FileWatcher::FileWatcher(const WatchOptions& options)
    : options_(options), events_(std::make_unique<detail::FolderEvents>()) {}
FileWatcher::FileWatcher(FileWatcher&&) noexcept = default;
FileWatcher& FileWatcher::operator=(FileWatcher&&) noexcept = default;
FileWatcher::~FileWatcher() = default;

bool FileWatcher::wait_for_change(std::span<const InputFile> files, const std::stop_token& stop) {
  const std::stop_callback wake{stop, [this] { events_->interrupt(); }};
  std::vector<WatchedFile> watched(files.begin(), files.end());

  while (!stop.stop_requested()) {
    // Folders may have been made or replaced since the last turn.
    if (options_.use_events) watch_folders(*events_, files);
    Status status = Status::same;
    for (WatchedFile& file : watched) {
      status = std::max(status, file.look(Clock::now()));
      if (status == Status::changed) return true;
    }
    events_->sleep(status == Status::mid_save ? 10ms : std::max(options_.interval, 1ms));
  }
  return false;
}

}  // namespace cuglow
