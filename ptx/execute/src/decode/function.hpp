#pragma once

#include "decode/names.hpp"

namespace cuglow::ptx::execute {

/// Adds a function's blocks to the module's code. Throws Unsupported or ParseError.
void decode_function(ModuleNames& module, std::uint32_t index);

}  // namespace cuglow::ptx::execute
