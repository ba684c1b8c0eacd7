#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace cuglow {

namespace compiler {
class FileStore;
class ProgramCompiler;
}  // namespace compiler

/// CUDA C++ or, when its name ends in .ptx, PTX that passes through uncompiled.
class Source {
 public:
  /// The file is read at each compile. A relative path is tied to the current folder now.
  static Source file(const std::filesystem::path& path);
  /// `name` appears in diagnostics. Quoted includes are looked for as if a file of that name held the text.
  static Source memory(std::string name, std::string text);

  /// A copy whose compiles all see the same text. Each file, header and linked file is read when the first of
  /// them needs it, and never again.
  [[nodiscard]] Source frozen() const;

  /// The name or path as it was given.
  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  /// The name made absolute.
  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
  /// Empty for a file.
  [[nodiscard]] const std::optional<std::string>& text() const noexcept { return text_; }
  [[nodiscard]] bool is_ptx() const noexcept { return name_.ends_with(".ptx"); }

  bool operator==(const Source&) const = default;

 private:
  friend class compiler::ProgramCompiler;
  Source(std::string name, std::optional<std::string> text);

  std::string name_;
  std::filesystem::path path_;
  std::optional<std::string> text_;
  /// Null unless it is frozen.
  std::shared_ptr<compiler::FileStore> files_;
};

struct ContentHash {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  static ContentHash of(std::string_view bytes) noexcept;
  bool operator==(const ContentHash&) const = default;
  bool operator<(const ContentHash& other) const {
    return high != other.high ? high < other.high : low < other.low;
  }
};

/// A path that a compile depended on.
struct InputFile {
  /// Absolute. Symbolic links are not resolved.
  std::filesystem::path path{};
  /// Of the exact bytes that were compiled; empty when the file was looked for and could not be read.
  std::optional<ContentHash> hash{};

  /// The file as it is now. Any thread.
  static InputFile read(const std::filesystem::path& path);
  /// Reads the file, whatever its size and timestamp say. Any thread.
  [[nodiscard]] bool matches_disk() const;
  bool operator==(const InputFile&) const = default;
};

}  // namespace cuglow
