// What the viewer asks of the operating system.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace cuglow::viewer {

/// Writes a line to standard error.
void tell(std::string_view line);
bool errors_go_to_terminal();

/// From now on the first Ctrl+C, SIGTERM or SIGHUP only makes interrupted() true; a second one ends the
/// process.
void catch_interrupts();
bool interrupted();

bool output_goes_to_terminal();
/// Standard output, for this object alone. Whatever else is printed from now on, as by a kernel, goes to
/// standard error. Its functions throw std::system_error.
class ExclusiveOutput {
 public:
  ExclusiveOutput();
  ExclusiveOutput(const ExclusiveOutput&) = delete;
  ExclusiveOutput& operator=(const ExclusiveOutput&) = delete;
  ~ExclusiveOutput();

  /// Returns false if the reader has gone. It stops waiting for a slow reader once interrupted() is true.
  [[nodiscard]] bool write(std::span<const std::byte> bytes) const;

 private:
  int descriptor_;
};

/// The file of this program.
std::filesystem::path program_file();

/// Sets a variable of the environment. No other thread may be running.
void set_variable(const char* name, const char* value);
/// Replaces this process with a new run of the same command line. Throws std::system_error.
[[noreturn]] void restart_program();

/// Makes a hidden folder with a new name. Throws std::system_error.
std::filesystem::path make_temporary_folder(const std::filesystem::path& parent);
/// Returns once the file's bytes are on the disk. Throws std::system_error.
void flush_to_disk(const std::filesystem::path& file);

}  // namespace cuglow::viewer
