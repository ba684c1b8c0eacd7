#pragma once

#include <fmt/format.h>

#include <iterator>
#include <string>

namespace cuglow::ptx {

/// PTX under construction.
struct Code {
  /// Adds a line.
  template <class... Values>
  void operator()(fmt::format_string<Values...> line, Values&&... values) {
    fmt::format_to(std::back_inserter(text), line, std::forward<Values>(values)...);
    text += "\n\t";
  }
  void operator+=(const Code& more) { text += more.text; }

  std::string text{};
};

}  // namespace cuglow::ptx
