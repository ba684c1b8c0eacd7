#pragma once

// Reads the compile_commands.json that CMake and other build systems write.

#include <cuglow/compiler.hpp>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace cuglow::tools {

/// One command's way to compile a file.
struct FileCommand {
  FileFlags flags{};
  /// Empty if the command names none.
  std::filesystem::path object{};
};

/// Each method throws Error{invalid_argument} that names the file at fault.
class CompileCommands {
 public:
  /// `path` is the file, or the folder that holds it.
  explicit CompileCommands(const std::filesystem::path& path);

  /// The .cu files that it lists, each once, as absolute paths.
  [[nodiscard]] std::vector<std::filesystem::path> cuda_files() const;
  /// Each command that compiles the file, with the flags that decide what its device code means. There is at
  /// least one.
  [[nodiscard]] std::vector<FileCommand> commands_for(const std::filesystem::path& file) const;

 private:
  struct Entry {
    std::filesystem::path directory;
    std::filesystem::path file;
    std::vector<std::string> words;
  };

  std::filesystem::path path_;
  std::vector<Entry> entries_;
};

/// `definition` is NAME or NAME=VALUE, as after -D.
void define_macro(FileFlags& flags, std::string_view definition);

/// Whether an option of NVRTC, such as "--fmad=" or "--use_fast_math", may be given only once.
bool takes_one_value(std::string_view name);

}  // namespace cuglow::tools
