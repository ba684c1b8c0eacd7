#pragma once

#include <cuglow/ptx/module.hpp>

#include <vector>

namespace cuglow::ptx {

/// The kernels that can reach grid.sync() of cooperative groups, which traps unless the launch is
/// cooperative. A kernel that only asks this_grid() for ranks is not among them, and nor is one that tests
/// grid.is_valid() first. The result points into the module. Any thread.
std::vector<const Function*> kernels_that_sync_grid(const Module& module);

}  // namespace cuglow::ptx
