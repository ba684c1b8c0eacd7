#pragma once

#include <cuglow/compiler.hpp>

#include <cstdint>

namespace cuglow::compiler {

/// How much a build is optimised. Each is slower to make than the one before it, and runs at least as fast.
enum class Tier : std::uint8_t {
  /// Nothing is inlined, and every variable lies in memory.
  unoptimised,
  /// Inlined and in registers. It usually runs as fast as the optimised build, and takes half as long to
  /// make.
  light,
  full,
};

/// Unoptimised code is greedy for registers. With no more than this a block of any size fits, so a draft
/// takes every launch that its successor does.
inline constexpr int draft_registers = 64;

constexpr Tier tier_of(Optimization optimization) {
  return optimization == Optimization::draft ? Tier::unoptimised : Tier::full;
}

constexpr Optimization optimization_of(Tier tier) {
  return tier == Tier::full ? Optimization::full : Optimization::draft;
}

}  // namespace cuglow::compiler
