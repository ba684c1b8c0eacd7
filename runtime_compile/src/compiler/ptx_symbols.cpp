#include "ptx_symbols.hpp"

#include <cuglow/ptx/link.hpp>

#include "text.hpp"

namespace cuglow::compiler {

std::vector<std::string_view> undefined_functions(std::string_view ptx) {
  std::vector<std::string_view> symbols;
  while (!(ptx = after(ptx, ".extern .func ")).empty()) {
    ptx = trim(ptx);
    if (ptx.starts_with('(')) ptx = trim(after(ptx, ")"));
    const std::string_view symbol = ptx.substr(0, ptx.find_first_of("( \n;"));
    if (!ptx::is_system_call(symbol)) symbols.push_back(symbol);
  }
  return symbols;
}

std::vector<std::string_view> kernel_symbols(std::string_view ptx) {
  std::vector<std::string_view> symbols;
  while (!(ptx = after(ptx, ".entry ")).empty()) symbols.push_back(ptx.substr(0, ptx.find_first_of("( \n")));
  return symbols;
}

}  // namespace cuglow::compiler
