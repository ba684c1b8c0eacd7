// Questions about the variables of a PTX module.
#pragma once

#include <cuglow/ptx/module.hpp>

#include <set>
#include <string_view>

namespace cuglow::run {

/// Whether it is in global or constant memory and has a name of its own, unlike a string literal.
bool is_named_variable(const ptx::Variable& variable);

/// The symbols that instructions and initialisers name. NVRTC also makes a variable of each constant at
/// namespace scope, which the program's module lacks, and those are seldom among them. They point into the
/// module.
std::set<std::string_view> used_symbols(const ptx::Module& module);

/// The named variable of that comparable name, or null.
const ptx::Variable* find_named_variable(const ptx::Module& module, std::string_view name);

}  // namespace cuglow::run
