#pragma once

#include <cuglow/ptx/module.hpp>

#include <compare>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

// Results point into what they were made from. Any thread may call these.
namespace cuglow::ptx {

/// Finds the lines of a text in logarithmic time.
class LineIndex {
 public:
  explicit LineIndex(std::string_view text);

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(starts_.size()); }
  /// Counted from 1, without its end; empty if there is no such line.
  [[nodiscard]] std::string_view line(std::uint32_t number) const;
  /// The line on which `piece`, a view into the text, starts.
  [[nodiscard]] std::uint32_t line_of(std::string_view piece) const;

 private:
  std::string_view text_;
  std::vector<std::uint32_t> starts_;
};

struct SourceLine {
  std::string_view file;
  std::uint32_t line = 0;
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads a defaulted comparison.
  auto operator<=>(const SourceLine&) const = default;
};

/// Whether a path lies among a toolkit's, the system's or cuglow's headers. It looks only at the path, which
/// may be from another machine.
bool is_library_file(std::string_view path);

/// The innermost place in a chain of inlined calls that is in the author's own code, or else the outermost.
/// Null where there is no line.
const Location* own_location(const Module& module, const Location* location);

/// Where a function starts in the source, or null.
const Location* own_location(const Module& module, const Function& function);

/// An instruction or a label, of PTX or of machine code, and the lines it came from.
struct Origin {
  /// The line that it was written on, then each call that it was inlined through.
  std::vector<SourceLine> frames;
  bool is_instruction = true;
};
Origin origin_of(const Module& module, const Statement& statement);

struct LineCost {
  /// The indices of what is listed under this line: its own code, and library code inlined into it.
  std::vector<std::uint32_t> listed;
  /// How many of those are instructions.
  std::uint32_t own = 0;
  /// With everything that is inlined through this line.
  std::uint32_t total = 0;
};

/// Each line of the author's own code that has any. Code from no line is under an empty SourceLine, and a
/// label goes with the instruction after it.
std::map<SourceLine, LineCost> cost_by_line(std::span<const Origin> code);

}  // namespace cuglow::ptx
