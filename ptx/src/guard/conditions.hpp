#pragma once

#include <optional>

#include "guard/body.hpp"

namespace cuglow::ptx::guarding {

/// A comparison of 32-bit integers that came out one way, or else a thread would not have entered a block.
struct Condition {
  /// The `setp`, which is in the block's only predecessor.
  std::uint32_t statement;
  /// What it sets its predicate to on the way in.
  bool outcome;
  /// The operand that is then below the other, or if it is not strict, at most the other.
  std::size_t lesser;
  bool is_strict;
  bool is_signed;

  [[nodiscard]] std::size_t greater() const { return 3 - lesser; }
};

std::optional<Condition> condition_of(const Body& body, std::uint32_t block);

}  // namespace cuglow::ptx::guarding
