#pragma once

#include <string>

#include "guard/plan.hpp"
#include "rewriting/code.hpp"

// The functions that guarded code calls. Each takes the arguments listed here, then the carried registers.
namespace cuglow::ptx::guarding {

/// Site, value, extra. It fills in the FaultRecord, unless another thread has, and ends the thread.
inline constexpr std::string_view stop_routine = "__cuglow_stop";
/// Site, address, offset from it, size, alignment - 1, Reach. It returns if some valid memory holds that.
inline constexpr std::string_view lookup_routine = "__cuglow_look_up";
/// Only %cg_launch. It returns whether the time is up, and ends the thread if another has been stopped. It
/// takes so little, and calls nothing, because its registers come on top of those of the loop that calls it.
inline constexpr std::string_view time_routine = "__cuglow_time";
/// Site, barrier, thread count or 0 for the whole block, whether to wait. Unlike the hardware's barrier, it
/// can give up.
inline constexpr std::string_view barrier_routine = "__cuglow_barrier";
/// An unused site. It tells barrier_routine that the thread is about to exit.
inline constexpr std::string_view departure_routine = "__cuglow_depart";
/// As malloc.
inline constexpr std::string_view malloc_routine = "__cuglow_malloc";
/// Site, address. It returns if that is a function of the family.
std::string family_routine(std::uint32_t family);

/// A word whose bits are all set once a thread has been stopped, then the timers.
inline constexpr std::string_view state_variable = "__cuglow_state";
inline constexpr std::string_view barriers_variable = "__cuglow_barriers";
/// Its size, which is a multiple of 8.
std::uint32_t barriers_bytes(const ModulePlan& plan);
/// Where static shared memory ends.
inline constexpr std::string_view dynamic_shared_variable = "__cuglow_dynamic";

/// The kinds of memory that an access may be in, as bits.
struct Reach {
  static constexpr std::uint32_t global = 1, shared = 2, local = 4, read_only = 8;
};

/// Each exposed variable of the calls in progress has a link in local memory: its generic address, its size,
/// and the local address of the link before it, or 0.
inline constexpr std::uint32_t link_bytes = 16;

/// The registers that a kernel sets and each checked function is passed, with `caller` for %cg_caller:
///   %cg_launch  the generic address of the hidden parameter
///   %cg_caller  the site of the author's call that led into library code
///   %cg_links   the newest link
///   %cg_shared  where the block's shared memory starts
///   %cg_floor   how low recursion may take the stack pointer
std::string carried_arguments(const ModulePlan& plan, std::string_view caller = "%cg_caller");
/// The same as declarations. Prototypes of indirect calls have no names.
std::string carried_parameters(const ModulePlan& plan, bool named = true);

/// Sets `start` to that of the block's shared memory, and widens `size` to match. Both have 32 bits, and
/// `size` must hold LaunchHeader::shared_bytes.
Code shared_bounds(const ModulePlan& plan, std::string_view start, std::string_view size);

struct Routines {
  /// To go before the module's functions.
  std::string declarations;
  /// To go after its functions and variables.
  std::string definitions;
};
Routines routines_for(const ModulePlan& plan);

}  // namespace cuglow::ptx::guarding
