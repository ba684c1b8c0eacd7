#pragma once

#include <cuglow/ptx/control_flow.hpp>

namespace cuglow::ptx::probing {

/// For each block, the first of those that every thread enters exactly as often, so that one counter serves
/// them all. The code before and after an if is such a pair.
std::vector<std::uint32_t> equally_frequent_blocks(const Function& function, const ControlFlow& flow,
                                                   const Dominators& dominators);

}  // namespace cuglow::ptx::probing
