#pragma once

#include <cuglow/ptx/module.hpp>

#include <optional>
#include <vector>

#include "syntax/lexer.hpp"

namespace cuglow::ptx {

std::optional<Linkage> linkage_named(std::string_view directive);
/// Whether the current token is a state space or a linkage.
bool at_declaration(const Lexer& lexer);
inline bool at_function(const Lexer& lexer) { return lexer.at(".entry") || lexer.at(".func"); }
/// Appends the variables of one declaration, which ends with a semicolon.
void parse_declaration(Lexer& lexer, Module::Storage& storage, std::vector<Variable>& variables);
/// A list in parentheses.
std::vector<Variable> parse_parameters(Lexer& lexer, Module::Storage& storage);

/// Reads an initialiser to check it, and returns how many elements its outermost braces hold.
std::uint64_t check_initialiser(Lexer& lexer, const Variable& variable);

/// From an opening bracket of any kind to its partner.
void skip_brackets(Lexer& lexer);
/// A directive whose grammar is not known ends at a semicolon or with its line, whichever comes first.
void skip_directive(Lexer& lexer);

}  // namespace cuglow::ptx
