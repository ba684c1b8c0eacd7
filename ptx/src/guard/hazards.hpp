#pragma once

#include "guard/body.hpp"

namespace cuglow::ptx::guarding {

class Writer;

/// A way other than by a memory address for an instruction to fault or hang.
enum class Hazard : std::uint8_t {
  none,
  surface,
  trap,
  assertion,
  indirect_call,
  indirect_branch,
  lane_mask,
  partial_warp,
  /// A bulk operation with an address or a size that no memory check covers.
  bulk_alignment,
  barrier_number,
  /// It is replaced by barrier_routine. See barriers.hpp.
  emulated_barrier,
  /// It ends a thread that an emulated barrier would otherwise wait for.
  departure,
  /// It follows a barrier, at which another block of the cluster may have been stopped. See leaving.hpp.
  resumption,
  /// It makes more memory valid.
  allocation,
};

/// It leaves out the hazards of barriers, which barriers.hpp finds.
Hazard hazard_of(const Module& module, const Body& body, std::uint32_t statement);

/// Checks or replaces the instruction. A departure or a resumption may also be at the index after the last
/// statement.
void defuse(Writer& writer, Hazard hazard, std::uint32_t statement);

/// Where the instructions that pass a call its arguments begin. No branch may come between them and it.
std::uint32_t start_of_call(const Body& body, std::uint32_t call);

}  // namespace cuglow::ptx::guarding
