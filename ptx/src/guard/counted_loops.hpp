#pragma once

#include <unordered_map>

#include "guard/body.hpp"

namespace cuglow::ptx::guarding {

/// What a loop's counter holds for the statements from `begin` to `last`.
struct CounterRange {
  std::uint32_t begin;
  std::uint32_t last;
  std::int64_t lowest;
  std::int64_t highest;
};

/// Tells the loops that could run for long from those that count to a small constant, or shift a register
/// until it runs out.
struct CountedLoops {
  explicit CountedLoops(const Body& body);

  /// One on every cycle that needs the time checked.
  std::vector<std::uint32_t> timed_blocks;
  /// By name.
  std::unordered_map<std::uint32_t, CounterRange> counters;
  /// For each register that a loop shifts right on every turn, the one statement in that loop that writes it.
  std::unordered_map<std::uint32_t, std::uint32_t> halved;
};

}  // namespace cuglow::ptx::guarding
