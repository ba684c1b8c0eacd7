#pragma once

#include <string_view>
#include <vector>

namespace cuglow::ptx {

/// The names and numbers in a piece of PTX, and its directives with their dots, as views into it. Opcodes
/// that have a modifier, comments and strings are left out.
std::vector<std::string_view> words_of(std::string_view text);

}  // namespace cuglow::ptx
