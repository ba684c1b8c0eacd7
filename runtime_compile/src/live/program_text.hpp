#pragma once

// What the files of one edit say, in a form that tells how small an edit is before anything is compiled.

#include <map>
#include <memory>
#include <mutex>
#include <span>

#include "live/stages.hpp"
#include "source/numbers/file_outline.hpp"

namespace cuglow::detail {

struct ProgramText {
  /// From the smallest to the largest. Each may include those before it.
  enum class Change {
    none,
    comments_or_spacing,
    numbers,
    other,
  };

  struct File {
    InputFile input;
    /// Null for a file that is missing, very large, PTX, or a library's.
    std::shared_ptr<const source::FileOutline> outline;
  };

  /// As the host asked for it, so without the optional instances among its name expressions.
  Recipe recipe;
  /// The source is the first, also if it is in memory.
  std::vector<File> files;

  [[nodiscard]] Change change_from(const ProgramText& before) const;
  /// Whether the edit is confined to function bodies, and so leaves parameters and variables their types.
  [[nodiscard]] bool has_interface_of(const ProgramText& before) const;
  /// The files on disk among them.
  [[nodiscard]] std::vector<InputFile> inputs() const;
  /// The index of the file that a diagnostic or a line of PTX names.
  [[nodiscard]] std::optional<std::size_t> find(const std::string& name) const;
};

/// It lexes only the files that it has not seen. Any thread.
class TextReader {
 public:
  /// `snapshot` is the recipe's source, frozen. A file that no longer has its hash is taken as it now is.
  std::shared_ptr<const ProgramText> read(const Recipe& recipe, const Source& snapshot,
                                          std::span<const InputFile> inputs);

 private:
  std::shared_ptr<const source::FileOutline> find(const ContentHash& hash);
  std::shared_ptr<const source::FileOutline> outline_of(const ContentHash& hash, const std::string& bytes);

  std::mutex mutex_;
  std::map<ContentHash, std::weak_ptr<const source::FileOutline>> outlines_;
};

/// The line in `text` that has the code of `line` in `compiled`. Empty if more than numbers, comments and
/// spacing differ.
std::optional<int> same_line_in(std::string text, const source::FileOutline& compiled, int line);

}  // namespace cuglow::detail
