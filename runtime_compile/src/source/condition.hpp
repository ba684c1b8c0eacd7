#pragma once

// The tokens of an #if in, with macros expanded; its truth out.

#include <functional>

#include "source/token.hpp"

namespace cuglow::source {

struct ConditionContext {
  std::function<bool(const Token& name)> is_defined;
  /// The value of a name that was left after expanding, such as one of NVRTC's macros. `operand` holds what
  /// is in the parentheses after it, as for __has_include, and is empty if there are none.
  std::function<std::int64_t(const Token& name, TokenSpan operand)> value_of;
};

/// Throws Refusal, at `directive` if no token is to blame.
bool is_true(TokenSpan condition, const Token& directive, const ConditionContext& context);

/// An integer literal's value; 0 for other text.
std::uint64_t integer_value(std::string_view literal);

}  // namespace cuglow::source
