// The operations that most code spends its time in, written with Highway for each set of vector instructions.
#pragma once

#include <array>

#include "code.hpp"

namespace cuglow::ptx::execute {

/// One operation in two forms.
struct VectorOp {
  /// Writes every lane of the result, which is quicker, and right if no inactive lane needs its value.
  Handler all_lanes = nullptr;
  Handler active_lanes = nullptr;
};

/// A comparison's third operand is a predicate that inverts its result.
struct Comparisons {
  VectorOp equal, less, less_or_equal;
};

/// For 32 or for 64 bits. A shift's count has the width of its value, and may exceed that.
struct IntegerOps {
  VectorOp copy, add, subtract, multiply, bit_and, bit_or, bit_xor, shift_left, shift_right,
      shift_right_signed;
  /// The first operand where the third is true, and otherwise the second.
  VectorOp select;
  Comparisons compare_unsigned, compare_signed;
};

/// For single or double precision. Those that round follow the thread's rounding mode.
struct FloatOps {
  VectorOp add, subtract, multiply, divide, multiply_add, square_root, minimum, maximum;
  VectorOp floor, ceiling, truncate, nearest;
  /// Clamps to the range from 0 to 1, and makes 0 of NaN.
  VectorOp saturate;
  /// Makes zero of a denormal number.
  VectorOp flush;
  Comparisons compare;
  /// As comparisons: whether they differ and neither is NaN, and whether neither is NaN.
  VectorOp differ, are_numbers;
};

struct VectorOps {
  std::string_view target;
  /// The two ways out of vector code: to an operation's Step, and at the end of a block.
  Handler run_step, end_block;
  IntegerOps narrow, wide;
  FloatOps singles, doubles;
  VectorOp copy_predicate, and_predicates, or_predicates, xor_predicates;

  // On 32-bit integers.
  VectorOp multiply_add, minimum_signed, maximum_signed, minimum_unsigned, maximum_unsigned;
  VectorOp widen_signed, widen_unsigned, low_half;

  // On single precision. Conversions to integers truncate and saturate, and make 0 of NaN.
  VectorOp from_signed, from_unsigned, to_signed, to_unsigned;
  VectorOp sine, cosine, power_of_two, logarithm_of_two;
};

/// For the best instructions that this processor has.
const VectorOps& vector_ops();

}  // namespace cuglow::ptx::execute
