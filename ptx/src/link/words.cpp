#include "link/words.hpp"

#include <algorithm>
#include <cctype>

namespace cuglow::ptx {
namespace {

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$' ||
         letter == '%' || letter == '.';
}

std::size_t length_through(std::string_view text, std::string_view end, std::size_t from) {
  return std::min(text.find(end, from), text.size() - end.size()) + end.size();
}

std::size_t length_of_string(std::string_view text) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2U : 1U;
  return std::min(at + 1, text.size());
}

}  // namespace

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    std::size_t length = 1;
    if (text.starts_with("//")) {
      length = length_through(text, "\n", 2);
    } else if (text.starts_with("/*")) {
      length = length_through(text, "*/", 2);
    } else if (text.front() == '"') {
      length = length_of_string(text);
    } else if (is_word_letter(text.front())) {
      length = static_cast<std::size_t>(std::ranges::find_if_not(text, is_word_letter) - text.begin());
      const std::string_view word = text.substr(0, length);
      if (word.find('.', 1) == std::string_view::npos) words.push_back(word);
    }
    text.remove_prefix(length);
  }
  return words;
}

}  // namespace cuglow::ptx
