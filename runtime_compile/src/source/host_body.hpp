#pragma once

// The body of a host function in; its blocks, its local declarations and its uses of certain templates out.

#include <functional>

#include "source/declarations.hpp"

namespace cuglow::source {

struct BodyItem {
  enum class Kind : std::uint8_t {
    open_block,
    close_block,
    /// `if constexpr (...)` or its `else`, which decide what is instantiated.
    condition,
    declaration,
    use,
  };

  Kind kind;
  /// For a use: from the start of the qualified name, or of the object whose member it is, up to its
  /// arguments.
  Range range{};
  Declaration declaration{};
  /// The rest are for a use.
  Index name = no_index;
  /// With their brackets. Either may be empty.
  Range template_arguments{};
  Range arguments{};
  bool is_launch = false;
};

/// `body` is a function's, with its braces, or any expression.
/// A use is a call of a name in `templates`, a launch of one, or a mention with template arguments.
std::vector<BodyItem> read_host_body(const Syntax& syntax, AngleBrackets& angles, Range body,
                                     const std::function<bool(Name)>& templates);

}  // namespace cuglow::source
