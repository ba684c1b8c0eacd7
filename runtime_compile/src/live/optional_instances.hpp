// Template instances that a build should have if it can. NVRTC has no such notion: a name expression that it
// cannot resolve is an error. So a build asks for all of them, and is tried again without those that NVRTC
// complains of.
#pragma once

#include <cuglow/diagnostic.hpp>

#include <span>
#include <string>
#include <vector>

namespace cuglow::detail {

/// Adds each of `optional` that `expressions` lacks, and returns those.
std::vector<std::string> add_optional_instances(std::vector<std::string>& expressions,
                                                std::span<const std::string> optional);

/// Those of `names` that the compiler could not resolve. An error inside a template's body is not such a
/// case.
std::vector<std::string> unresolved_instances(std::span<const std::string> names,
                                              std::span<const Diagnostic> diagnostics);

}  // namespace cuglow::detail
