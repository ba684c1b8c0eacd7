#pragma once

// A selection in, text for NVRTC out. The text has no macros of the user's left in it, and #line directives
// and spaces put each token at the line and column that it has in the user's file.

#include "source/preprocessor.hpp"
#include "source/selection.hpp"

namespace cuglow::source {

/// NVRTC takes the twins for a file of this name, in which line N is DeviceCode::twin_lines[N - 1].
inline constexpr std::string_view twins_file = "cuglow/launches";

struct WrittenToken {
  Index token;
  Index declaration;
  /// It differs from the token's own where a long macro, or a library's code, was written in one run.
  std::uint32_t column;
};

struct DeviceCode {
  /// The headers and libraries that the source opens with, which an edit seldom changes.
  std::string opening;
  std::string rest;
  std::vector<WrittenToken> tokens;
  std::vector<const TwinLine*> twin_lines;
};

DeviceCode write_device_code(const Unit& unit, const Tree& tree, const Selection& selection,
                             const Twins& twins);

}  // namespace cuglow::source
