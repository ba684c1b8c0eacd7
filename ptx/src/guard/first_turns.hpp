// Finds the accesses in loops whose check on the first turn answers for every turn, so that it can run once,
// before the loop. There are two kinds:
//
//   for (...) sum += tile[threadIdx.x];                                         the address never changes
//   for (s = blockDim.x / 2; s > 0; s >>= 1) if (i < s) tree[i] += tree[i + s];  it only moves down an array
//
// The first turn must be certain to reach the access or its condition, so no fault is reported that would not
// have happened.
#pragma once

#include "guard/checks.hpp"

namespace cuglow::ptx::guarding {

struct FirstTurn {
  /// The statement before which code runs once on the way into the loop.
  std::uint32_t entry = 0;
  /// The loop's statements that work out the first turn's address and condition, in the order to run them.
  std::vector<std::uint32_t> steps{};
  std::optional<Condition> condition{};
};

class FirstTurns {
 public:
  FirstTurns(const Body& body, const CountedLoops& loops, const Values& values);

  /// For the check of one access that has no predicate.
  [[nodiscard]] std::optional<FirstTurn> find(const Check& check) const;

 private:
  /// What a value does from one turn to the next.
  enum class Trend { constant, falling, unknown };

  [[nodiscard]] bool is_certain(std::uint32_t loop, std::uint32_t block) const;
  Trend trend_of(std::uint32_t statement, std::size_t operand, FirstTurn& turn, int depth = 0) const;
  bool once_false_stays_false(const Condition& condition, FirstTurn& turn) const;

  const Body& body_;
  const CountedLoops& loops_;
  const Values& values_;
  /// For each loop, the last block that lies on every way to its next turn and out of it, or no_index.
  std::vector<std::uint32_t> last_certain_;
};

}  // namespace cuglow::ptx::guarding
