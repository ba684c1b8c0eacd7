// The types of PTX, and the floating-point formats among them that the processor does not have.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace cuglow::ptx::execute {

struct FloatFormat {
  unsigned exponent_bits = 0;
  unsigned fraction_bits = 0;

  bool operator==(const FloatFormat&) const = default;
};

inline constexpr FloatFormat half_format{5, 10}, brain_format{8, 7}, tensor_format{8, 10};
inline constexpr FloatFormat single_format{8, 23}, double_format{11, 52};

enum class Rounding : std::uint8_t { nearest_even, toward_zero, down, up, nearest_away };

/// Exact. Bits above the format's are ignored.
double decode_float(std::uint64_t bits, FloatFormat format);
/// Every NaN becomes the one that a GPU makes.
std::uint64_t encode_float(double value, FloatFormat format, Rounding rounding = Rounding::nearest_even);
/// Zero, with the value's sign, if it would be denormal in that format.
double flushed(double value, FloatFormat format);
double largest_finite(FloatFormat format);

/// The sum, with its last bit set if it is not exact. Rounding that again to a narrower format gives what
/// rounding the exact sum would have.
double sum_for_narrowing(double first, double second);

struct Type {
  enum class Kind : std::uint8_t { untyped, unsigned_integer, signed_integer, floating, predicate };

  /// From a word such as "u32".
  static std::optional<Type> named(std::string_view name);

  [[nodiscard]] bool is_float() const { return kind == Kind::floating; }
  [[nodiscard]] bool is_signed() const { return kind == Kind::signed_integer; }
  [[nodiscard]] bool is_predicate() const { return kind == Kind::predicate; }
  /// Half or bfloat16, alone or as a pair.
  [[nodiscard]] bool is_half() const { return format == half_format || format == brain_format; }
  [[nodiscard]] bool is_pair() const { return is_half() && bits == 32; }
  [[nodiscard]] std::uint32_t bytes() const { return bits / 8; }

  /// The type's own bits of a register, extended with the sign or with zeros.
  [[nodiscard]] std::uint64_t extend(std::uint64_t value) const {
    const unsigned spare = 64 - bits;
    return is_signed() ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value << spare) >> spare)
                       : value << spare >> spare;
  }

  Kind kind = Kind::untyped;
  unsigned bits = 32;
  FloatFormat format{};
};

inline constexpr Type word_type{Type::Kind::unsigned_integer, 32},
    address_type{Type::Kind::unsigned_integer, 64};
inline constexpr Type predicate_type{Type::Kind::predicate, 1},
    single_type{Type::Kind::floating, 32, single_format};

}  // namespace cuglow::ptx::execute
