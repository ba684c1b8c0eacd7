#include "source/fingerprint.hpp"

#include "source/attempt.hpp"

namespace cuglow::detail {

void Fingerprint::add(const Fingerprint& other) {
  device = source::mix(device, other.device);
  launches = source::mix(launches, other.launches);
  host = source::mix(host, other.host);
  tokens = source::mix(tokens, other.tokens);
  text = source::mix(text, other.text);
  for (const auto& [file, more] : other.lines)
    lines[file].insert(lines[file].end(), more.begin(), more.end());
}

Fingerprint fingerprint_of(const source::Attempt& attempt) {
  using namespace source;
  const Tree& tree = attempt.tree;
  Fingerprint print{.host = attempt.source.unit->host_branches};
  for (const std::string& directive : attempt.source.unit->passed_on)
    print.device = mix(print.device, name_of(directive));

  const Token* last = nullptr;
  for (const WrittenToken& written : attempt.code.tokens) {
    const Token& token = tree.syntax()[written.token];
    print.device = mix(print.device, token.name);
    if (!token.is_users()) continue;
    // A failed assert prints its line.
    print.device = mix(print.device, token.is("assert") ? token.line : token.column);
    if (!last || last->file != token.file || last->line != token.line) {
      print.device = mix(print.device, name_of(token.file->name));
      print.lines[token.file->name].push_back(token.line);
    }
    last = &token;
  }

  for (const Token& token : tree.syntax()[Range{0, tree.syntax().size()}]) {
    if (token.is_users()) print.tokens = mix(print.tokens, token.name);
  }
  for (const TwinLine* line : attempt.code.twin_lines) {
    for (const Token& token : line->tokens) print.launches = mix(print.launches, token.name);
  }
  for (Index index = 0; index < tree.size(); ++index) {
    const Declaration& declaration = tree[index];
    // What counts must not depend on which names the kernels happen to use, or an edit to a kernel would
    // seem to change host code.
    const bool is_host_code =
        declaration.is_function() || (declaration.kind == Declaration::Kind::variable &&
                                      !declaration.is_const && !tree.is_member(declaration));
    const bool is_compiled =
        attempt.selection.fates[index] == Fate::whole &&
        (!declaration.is_function() || declaration.body.end - declaration.body.begin > 2);
    if (is_host_code && !is_compiled && !declaration.marked_device && !declaration.is_constexpr &&
        tree.place_of(declaration).file->origin == source::Origin::user)
      print.host = mix(print.host, tree.key_of(declaration));
  }
  return print;
}

}  // namespace cuglow::detail
