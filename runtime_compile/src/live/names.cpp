#include "live/names.hpp"

#include <algorithm>

namespace cuglow::detail {

bool equal_but_for_spaces(std::string_view first, std::string_view second) noexcept {
  while (true) {
    for (std::string_view* text : {&first, &second}) {
      text->remove_prefix(std::min(text->find_first_not_of(' '), text->size()));
    }
    if (first.empty() || second.empty() || first.front() != second.front())
      return first.empty() && second.empty();
    first.remove_prefix(1);
    second.remove_prefix(1);
  }
}

}  // namespace cuglow::detail
