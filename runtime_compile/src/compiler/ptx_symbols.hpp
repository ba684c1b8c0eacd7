#pragma once

// Quick looks at the PTX that NVRTC writes, for the compiles that have no other reason to parse it.

#include <string_view>
#include <vector>

namespace cuglow::compiler {

/// The functions that are only declared, less those that the driver supplies.
std::vector<std::string_view> undefined_functions(std::string_view ptx);

std::vector<std::string_view> kernel_symbols(std::string_view ptx);

}  // namespace cuglow::compiler
