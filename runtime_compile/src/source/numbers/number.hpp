#pragma once

// A numeric literal's spelling in, its C++ type and value out.

#include <cstdint>
#include <optional>
#include <string_view>

namespace cuglow::source {

struct Number {
  enum class Type : std::uint8_t { f32, f64, i32, u32, i64, u64, long_long, unsigned_long_long };

  Type type = Type::i32;
  /// As the device holds it. A value of four bytes has zeros above them.
  std::uint64_t bits = 0;

  [[nodiscard]] bool is_integer() const { return type != Type::f32 && type != Type::f64; }
  bool operator==(const Number&) const = default;
};

/// Empty for a literal that is malformed, out of range, `long double` or user-defined.
std::optional<Number> read_number(std::string_view spelling, bool is_negated);

/// What a variable of `type` holds if `number` initialises it. Empty if the value is out of the type's range.
std::optional<Number> converted(Number number, Number::Type type);

/// Such as "unsigned long".
std::string_view cpp_name(Number::Type type);

}  // namespace cuglow::source
