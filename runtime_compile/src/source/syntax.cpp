#include "source/syntax.hpp"

#include <fmt/core.h>

namespace cuglow::source {
namespace {

bool matters_to_device(const Token& pragma) {
  constexpr std::string_view kinds[] = {"unroll", "nounroll", "pack", "nv_diag", "diag_", "nv_abi"};
  const std::string_view text =
      pragma.text.substr(std::min(pragma.text.find_first_not_of(' '), pragma.text.size()));
  return std::ranges::any_of(kinds, [&](std::string_view kind) { return text.starts_with(kind); });
}

}  // namespace

Syntax::Syntax(TokenSpan tokens) {
  tokens_.reserve(tokens.size() + tokens.size() / 16);
  for (const Token& token : tokens) {
    if (token.kind == Token::Kind::pragma && !matters_to_device(token)) continue;
    const bool is_split = token.is(">>");
    tokens_.push_back(is_split ? token.respelled(">", Token::Kind::punctuation) : token);
    if (!is_split) continue;
    Token& second = tokens_.emplace_back(Token{tokens_.back()});
    second.follows_space = false;
    second.joins_previous = true;
  }

  constexpr std::string_view openers = "([{";
  constexpr std::string_view closers = ")]}";
  std::vector<Index> open;
  for (Index index = 0; index < size(); ++index) {
    partners_.push_back(index);
    const Token& token = tokens_[index];
    if (token.kind != Token::Kind::punctuation) continue;
    if (openers.find(token.text[0]) != std::string_view::npos) open.push_back(index);
    if (std::ssize(open) > max_depth)
      throw Refusal{token, fmt::format("brackets are nested more than {} deep here", max_depth)};
    const std::size_t kind = closers.find(token.text[0]);
    if (kind == std::string_view::npos) continue;
    if (open.empty() || (tokens_[open.back()].is("{") && kind != 2))
      throw Refusal{token, fmt::format("this \"{}\" closes nothing", token.text)};
    if (tokens_[open.back()].text[0] != openers[kind]) break;
    partners_[index] = open.back();
    partners_[open.back()] = index;
    open.pop_back();
  }
  if (!open.empty())
    throw Refusal{tokens_[open.back()],
                  fmt::format("this \"{}\" is never closed", tokens_[open.back()].text)};
}

bool Syntax::starts_launch(Index index) const {
  return (*this)[index].is("<<") && (*this)[index + 1].is("<") && !(*this)[index - 1].is("operator");
}

bool AngleBrackets::opens_list(Index index) const {
  const Token& name = syntax_[index - 1];
  if (!name.is_identifier() || name.is("operator")) return false;
  if (name.is("template") || syntax_[index - 2].is("template")) return true;
  if (values_.contains(name.name) && !syntax_[index - 2].is("::")) return false;
  const bool is_spaced = syntax_[index].follows_space && syntax_[index + 1].follows_space;
  if (name.is("value")) return false;
  return !is_spaced || is_template(name.name);
}

Index AngleBrackets::skip(Index open) {
  if (unclosed_.contains(open)) return open + 1;
  Index first_close = open;
  Index index = open + 1;
  for (int depth = 1; index < syntax_.size() && syntax_.partner(index) >= index;
       index = syntax_.next(index)) {
    const Token& token = syntax_[index];
    if (token.is(";") || (token.is("{") && syntax_[syntax_.partner(index) - 1].is_any({";", "}"}))) break;
    if (token.is_identifier() && syntax_[index - 1].is_any({"int", "unsigned", "size_t", "bool"}) &&
        !is_template(token.name))
      values_.insert(token.name);
    if (token.is("<") && opens_list(index)) ++depth;
    if (!token.is(">")) continue;
    if (first_close == open) first_close = index;
    if (--depth == 0) return index + 1;
  }
  unclosed_ = {open + 1, index};
  return first_close + 1;
}

std::vector<Range> AngleBrackets::split(Range list) {
  std::vector<Range> parts;
  Index start = list.begin;
  for (Index index = list.begin; index < list.end;) {
    if (syntax_[index].is(",")) {
      parts.push_back({start, index});
      start = index + 1;
    }
    const Index after = syntax_[index].is("<") && opens_list(index) ? skip(index) : syntax_.next(index);
    index = after <= list.end ? after : index + 1;
  }
  if (!list.empty()) parts.push_back({start, list.end});
  return parts;
}

}  // namespace cuglow::source
