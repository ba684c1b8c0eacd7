#include "live/optional_instances.hpp"

#include <algorithm>

#include "live/names.hpp"

namespace cuglow::detail {

std::vector<std::string> add_optional_instances(std::vector<std::string>& expressions,
                                                std::span<const std::string> optional) {
  std::vector<std::string> added;
  for (const std::string& name : optional) {
    if (std::ranges::count(expressions, name) > 0) continue;
    expressions.push_back(name);
    added.push_back(name);
  }
  return added;
}

std::vector<std::string> unresolved_instances(std::span<const std::string> names,
                                              std::span<const Diagnostic> diagnostics) {
  std::vector<std::string> unresolved;
  for (const std::string& name : names) {
    // NVRTC turns each name expression into this line of a file of its own.
    const std::string line = "#pragma nv_mangled_name " + name;
    if (std::ranges::any_of(diagnostics, [&](const Diagnostic& diagnostic) {
          return diagnostic.severity == Severity::error && equal_but_for_spaces(diagnostic.source_line, line);
        }))
      unresolved.push_back(name);
  }
  return unresolved;
}

}  // namespace cuglow::detail
