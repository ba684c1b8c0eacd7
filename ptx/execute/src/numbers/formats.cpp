#include "numbers/formats.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace cuglow::ptx::execute {
namespace {

int bias_of(FloatFormat format) { return (1 << (format.exponent_bits - 1)) - 1; }

std::uint64_t infinity_bits(FloatFormat format) {
  return ((std::uint64_t{1} << format.exponent_bits) - 1) << format.fraction_bits;
}

double two_to(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52U);
}

}  // namespace

double decode_float(std::uint64_t bits, FloatFormat format) {
  if (format == double_format) return std::bit_cast<double>(bits);
  if (format == single_format) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const std::uint64_t one = std::uint64_t{1} << format.fraction_bits, fraction = bits & (one - 1);
  const auto exponent = static_cast<int>((bits & infinity_bits(format)) >> format.fraction_bits);
  double magnitude = static_cast<double>(exponent == 0 ? fraction : fraction | one) *
                     two_to(std::max(exponent, 1) - bias_of(format) - static_cast<int>(format.fraction_bits));
  if ((bits & infinity_bits(format)) == infinity_bits(format))
    magnitude =
        fraction == 0 ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  return (bits >> (format.exponent_bits + format.fraction_bits) & 1U) != 0 ? -magnitude : magnitude;
}

std::uint64_t encode_float(double value, FloatFormat format, Rounding rounding) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  if (format == double_format) return bits;
  const unsigned sign_position = format.exponent_bits + format.fraction_bits;
  if (std::isnan(value)) return (std::uint64_t{1} << sign_position) - 1;
  const std::uint64_t sign = bits >> 63U << sign_position;
  if (std::isinf(value)) return sign | infinity_bits(format);

  constexpr std::uint64_t one = std::uint64_t{1} << 52U;
  const int exponent = static_cast<int>(bits >> 52U & 0x7FFU) - 1023, lowest = 1 - bias_of(format);
  const std::uint64_t significand = (bits & (one - 1)) | (exponent > -1023 ? one : 0);
  const int dropped =
      std::min(52 - static_cast<int>(format.fraction_bits) + std::max(lowest - exponent, 0), 63);
  const std::uint64_t kept = significand >> dropped, rest = significand - (kept << dropped),
                      half = std::uint64_t{1} << (dropped - 1);

  const bool is_nearest = rounding == Rounding::nearest_even || rounding == Rounding::nearest_away;
  const bool is_outward = rounding == (sign != 0 ? Rounding::down : Rounding::up);
  const bool wins_tie = rounding == Rounding::nearest_away || (kept & 1U) != 0;
  const bool rises = is_nearest ? rest > half || (rest == half && wins_tie) : is_outward && rest != 0;
  // The leading bit of `kept` adds one to the exponent, and so does a carry out of the fraction.
  const std::uint64_t magnitude =
      (static_cast<std::uint64_t>(std::max(exponent - lowest, 0)) << format.fraction_bits) + kept + rises;
  return sign | std::min(magnitude, infinity_bits(format) - (is_nearest || is_outward ? 0 : 1));
}

double flushed(double value, FloatFormat format) {
  return std::abs(value) < two_to(1 - bias_of(format)) ? std::copysign(0.0, value) : value;
}

double largest_finite(FloatFormat format) { return decode_float(infinity_bits(format) - 1, format); }

double sum_for_narrowing(double first, double second) {
  const double sum = first + second, part = sum - first;
  const double error = (first - (sum - part)) + (second - part);
  if (!std::isfinite(sum) || error == 0 || (std::bit_cast<std::uint64_t>(sum) & 1U) != 0) return sum;
  return std::nextafter(sum, std::copysign(std::numeric_limits<double>::infinity(), error));
}

std::optional<Type> Type::named(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, Type>, 8> others{
      {{"pred", predicate_type},
       {"f16", {Kind::floating, 16, half_format}},
       {"f16x2", {Kind::floating, 32, half_format}},
       {"bf16", {Kind::floating, 16, brain_format}},
       {"bf16x2", {Kind::floating, 32, brain_format}},
       {"tf32", {Kind::floating, 32, tensor_format}},
       {"f32", single_type},
       {"f64", {Kind::floating, 64, double_format}}}};
  for (const auto& [word, type] : others) {
    if (word == name) return type;
  }
  constexpr std::array<std::string_view, 4> sizes{"8", "16", "32", "64"};
  const std::size_t kind = std::string_view{"bus"}.find(name.substr(0, 1));
  if (name.empty() || kind == std::string_view::npos) return std::nullopt;
  const auto* const size = std::ranges::find(sizes, name.substr(1));
  if (size == sizes.end()) return std::nullopt;
  return Type{static_cast<Kind>(kind), 8U << (size - sizes.begin())};
}

}  // namespace cuglow::ptx::execute
