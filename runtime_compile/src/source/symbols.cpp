#include "source/symbols.hpp"

#include <cuglow/ptx/demangle.hpp>

namespace cuglow::source {
namespace {

bool is_name_letter(char letter) {
  return letter == '_' || std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

bool is_definition(const Tree& tree, const Declaration& declaration) {
  if (declaration.is_function()) return !declaration.body.empty();
  return declaration.kind == Declaration::Kind::variable &&
         (!declaration.initialisers.empty() ||
          std::ranges::count(tree.syntax()[declaration.all], "extern", &Token::text) == 0);
}

const Token* find_in_device_code(const Tree& tree, const auto& is_wanted) {
  for (Index index = 0; index < tree.size(); ++index) {
    const Declaration& function = tree[index];
    if (!function.is_function() || !function.marked_device || !tree.is_users(function)) continue;
    for (Index token = function.body.begin; token < function.body.end; ++token) {
      if (is_wanted(token)) return &tree.syntax()[token];
    }
  }
  return nullptr;
}

}  // namespace

const Token* find_mention(const Tree& tree, std::string_view symbol, Mention mention) {
  const Syntax& syntax = tree.syntax();
  if (mention == Mention::device_runtime) {
    return find_in_device_code(tree, [&](Index at) {
      return syntax.starts_launch(at + 1) || (syntax[at].text.starts_with("cuda") && syntax[at + 1].is("("));
    });
  }
  const std::string demangled = ptx::demangle(symbol);
  const std::vector<std::string_view> parts = parts_of_name(ptx::without_signature(demangled));
  if (parts.empty()) return nullptr;
  const Name name = name_of(parts.back());
  if (mention == Mention::use) {
    if (const Token* use = find_in_device_code(tree, [&](Index at) { return syntax[at].name == name; }))
      return use;
  }
  std::vector<Index> candidates = functions_of_symbol(tree, symbol);
  if (candidates.empty()) candidates.assign(tree.named(name).begin(), tree.named(name).end());
  const auto definition =
      std::ranges::find_if(candidates, [&](Index index) { return is_definition(tree, tree[index]); });
  if (mention == Mention::definition && definition != candidates.end())
    return &tree.place_of(tree[*definition]);
  return candidates.empty() ? nullptr : &tree.place_of(tree[candidates.front()]);
}

std::vector<Index> functions_of_symbol(const Tree& tree, std::string_view symbol) {
  const std::string demangled = ptx::demangle(symbol);
  const std::vector<std::string_view> parts = parts_of_name(ptx::without_signature(demangled));
  if (parts.empty()) return {};
  const Name name = name_of(parts.back());
  const Name scope = parts.size() > 1 ? name_of(parts[parts.size() - 2]) : 0;
  std::vector<Index> functions;
  for (const Index index : tree.named(name)) {
    if (tree[index].is_function() &&
        tree.qualified_name(tree[index]) == mix(tree.has_class(scope) ? scope : 0, name))
      functions.push_back(index);
  }
  return functions;
}

bool defines_expression(const Tree& tree, std::string_view expression) {
  const std::vector<std::string_view> parts = parts_of_name(expression);
  return !parts.empty() && std::ranges::any_of(tree.named(name_of(parts.back())), [&](Index index) {
    return tree[index].marked_device && is_definition(tree, tree[index]);
  });
}

std::vector<std::string_view> parts_of_name(std::string_view name) {
  std::vector<std::string_view> parts;
  int depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    depth += static_cast<int>(name[at] == '<' || name[at] == '(' || name[at] == '[') -
             static_cast<int>(name[at] == '>' || name[at] == ')' || name[at] == ']');
    if (depth != 0 || !is_name_letter(name[at])) continue;
    const auto* const end = std::find_if_not(name.begin() + at, name.end(), is_name_letter);
    parts.emplace_back(name.begin() + at, end);
    if (parts.back() == "operator") break;
    at += parts.back().size() - 1;
  }
  return parts;
}

}  // namespace cuglow::source
