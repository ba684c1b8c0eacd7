// Runs the lanes of one warp. Lanes that branch apart form groups, and the group that is deepest in its calls
// and earliest in its function runs first, so that the others are caught up with and joined.
#pragma once

#include "run/state.hpp"

namespace cuglow::ptx::execute {

/// Prepares a warp, which may have been used before, to run the launch's kernel from its start.
void start_warp(Warp& warp, BlockState& block, std::uint32_t number);

/// Returns when no lane can go on, or when the block's turns have run out. Throws Stopped.
void run_warp(Warp& warp);

/// Lets the lanes that wait at a barrier go on.
void pass_barrier(Warp& warp);

}  // namespace cuglow::ptx::execute
