#include "source/token.hpp"

#include <fmt/core.h>

#include "compiler/text.hpp"

namespace cuglow::source {

Diagnostic diagnostic_at(const Token& token, std::string message, Severity severity) {
  const auto line = static_cast<int>(token.line);
  return {.severity = severity,
          .file = token.file->shown_name,
          .line = line,
          .column = static_cast<int>(token.column),
          .message = std::move(message),
          .source_line = std::string{compiler::line_of(token.file->text, line)}};
}

std::string spell(TokenSpan tokens) {
  std::string text;
  for (const Token& token : tokens) {
    if (token.follows_space && !text.empty()) text += ' ';
    text += token.text;
  }
  return text;
}

std::string quoted_file_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    quoted += byte < ' ' || byte > '~' || letter == '"' || letter == '\\' ? fmt::format("\\{:03o}", byte)
                                                                          : std::string{letter};
  }
  return quoted + '"';
}

bool is_listed(std::string_view word, std::string_view list) {
  if (word.empty()) return false;
  for (std::size_t at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    if (at > 0 && list[at - 1] == ' ' && list.substr(at + word.size()).starts_with(' ')) return true;
  }
  return false;
}

}  // namespace cuglow::source
