#pragma once

// From the symbols in PTX back to the user's declarations.

#include "source/declarations.hpp"

namespace cuglow::source {

enum class Mention {
  definition,
  declaration,
  /// In device code, or failing that where it is declared.
  use,
  /// A launch, or a call to the CUDA runtime, in device code. Its symbol is not one that the user wrote.
  device_runtime,
};

/// Null if there is none.
const Token* find_mention(const Tree& tree, std::string_view symbol, Mention mention);

/// The functions that a symbol may stand for.
std::vector<Index> functions_of_symbol(const Tree& tree, std::string_view symbol);

/// Whether the kernel or the variable in a name expression, such as "&fx::blur<float>", is defined here.
bool defines_expression(const Tree& tree, std::string_view expression);

/// "a::B<int>::f<char>" gives a, B and f. An operator's name is "operator", and a destructor's is its
/// class's.
std::vector<std::string_view> parts_of_name(std::string_view name);

}  // namespace cuglow::source
