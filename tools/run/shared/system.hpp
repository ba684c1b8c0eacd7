// What `cuglow run` asks of the operating system. Failures throw std::system_error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cuglow::run {

/// A file in memory, which other processes can open by its path for as long as this one runs. It leaves
/// nothing behind, even if this process is killed.
class MemoryFile {
 public:
  MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  [[nodiscard]] std::string path() const;
  /// Until publish(), read_published gives nothing.
  void withhold() const;
  void publish(std::string_view bytes) const;

 private:
  int descriptor_;
};

std::optional<std::string> read_published(const std::string& path);
/// Nothing if it is no regular file, or cannot be read.
std::optional<std::string> read_bytes(const std::filesystem::path& file);
/// In the ticks of the file system's clock. It is the least value for a missing file.
std::int64_t write_time(const std::filesystem::path& file);
/// In one piece, so that the lines of several processes do not mix. An empty path is standard error. Returns
/// false if it could not.
bool append(const std::string& path, std::string_view text);

std::filesystem::path own_executable();

/// The program under `cuglow run`, for which this process stands in towards its own parent.
class Child {
 public:
  /// Starts it with `library` preloaded, and with more variables in its environment. Call it before this
  /// process has other threads.
  Child(const std::vector<std::string>& words, const std::filesystem::path& library,
        std::map<std::string, std::string> environment);

  /// Passes signals on to it until it ends.
  void wait();
  /// Ends this process at once with the child's exit code or signal.
  [[noreturn]] void end_likewise() const;

 private:
  int id_ = 0;
  int status_ = 0;
};

/// Threads that `start` makes, and those that they make, never take a signal that is meant for the program.
void with_signals_blocked(const std::function<void()>& start);
/// `action` runs in the new process after each fork.
void after_fork(void (*action)());

/// Calls `visit` with the read-only data of the program, and of each of its libraries but the very large.
void for_each_constant_segment(const std::function<void(std::string_view)>& visit);

}  // namespace cuglow::run
