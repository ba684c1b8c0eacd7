// Decides which of a block's barriers are emulated in shared memory.
//
// The hardware's barrier with a thread count waits for ever once a warp has been stopped, so it is replaced
// by one that can give up. A barrier without a count may be the other half of one with a count, and then it
// must be replaced too. Since it waits only for the warps that have not exited, threads then report their
// departure.
#pragma once

#include "guard/plan.hpp"

namespace cuglow::ptx::guarding {

inline constexpr std::uint32_t barrier_count = 16;

/// Which operand of a block's barrier instruction is the barrier's number.
inline std::size_t barrier_operand(const Statement& barrier) { return writes_first_operand(barrier) ? 1 : 0; }

/// Adds the hazards barrier_number, emulated_barrier and departure to the functions that have them.
void add_barrier_hazards(const CallGraph& graph, std::deque<FunctionPlan>& functions);

}  // namespace cuglow::ptx::guarding
