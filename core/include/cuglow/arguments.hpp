#pragma once

#include <cuglow/pitched_span.hpp>

#include <array>
#include <cstddef>
#include <limits>
#include <span>
#include <type_traits>

namespace cuglow {

/// What the host passes for one kernel parameter.
struct ParameterType {
  enum class Kind { integer, floating, pointer, aggregate };
  Kind kind;
  std::size_t size;

  friend bool operator==(const ParameterType&, const ParameterType&) = default;
};

template <class T>
constexpr ParameterType parameter_type() {
  static_assert(std::is_trivially_copyable_v<T>, "kernel arguments are copied as bytes");
  using Kind = ParameterType::Kind;
  if constexpr (std::is_pointer_v<T>) {
    return {Kind::pointer, sizeof(void*)};
  } else if constexpr (std::is_floating_point_v<T>) {
    return {Kind::floating, sizeof(T)};
  } else {
    return {std::is_scalar_v<T> ? Kind::integer : Kind::aggregate, sizeof(T)};
  }
}

template <class... Parameters>
inline constexpr std::array<ParameterType, sizeof...(Parameters)> signature_of{
    parameter_type<Parameters>()...};

/// The extent of an argument that is a bare pointer, or no pointer.
inline constexpr std::size_t unknown_extent = std::numeric_limits<std::size_t>::max();

/// The arguments of one launch, with their types erased. They are copied before the launch returns.
struct Arguments {
  /// The address of each value.
  std::span<const void* const> values{};
  /// For each value, how many bytes it points at. Empty when none is known.
  std::span<const std::size_t> extents{};
};

/// A pointer parameter takes a device pointer, or a span or buffer of device memory, pitched or not.
template <class Pointer>
struct PointerArgument {
  PointerArgument(Pointer device_pointer) noexcept : pointer(device_pointer) {}
  template <class T, class = std::enable_if_t<std::is_convertible_v<T*, Pointer>>>
  PointerArgument(const DeviceSpan<T>& span) noexcept : pointer(span.data()), extent(span.size_bytes()) {}
  template <class T, class = std::enable_if_t<std::is_convertible_v<T*, Pointer>>>
  PointerArgument(const PitchedSpan<T>& picture) noexcept : PointerArgument(picture.span()) {}

  Pointer pointer;
  std::size_t extent = unknown_extent;
};

template <class T>
using Argument = std::conditional_t<std::is_pointer_v<T>, PointerArgument<T>, T>;

namespace detail {
// These take pointers so that they match the buffers too, and nothing that merely converts to a span.
template <class T>
std::size_t size_of_view(const DeviceSpan<T>* span) noexcept {
  return span->size_bytes();
}
template <class T>
std::size_t size_of_view(const PitchedSpan<T>* picture) noexcept {
  return picture->span().size_bytes();
}
}  // namespace detail

/// Arguments for a Function or a LiveFunction. It refers to the values that it was made from, so it must not
/// outlive them. A span or a buffer, pitched or not, passes its address, and tells the guard its size.
template <std::size_t count>
class PackedArguments {
 public:
  template <class... Values>
  explicit PackedArguments(const Values&... arguments CUGLOW_LIFETIME_BOUND) noexcept
      : values_{address_of(arguments)...}, extents_{extent_of(arguments)...} {}
  operator Arguments() const noexcept { return {values_, extents_}; }

 private:
  template <class T>
  static const void* address_of(const PointerArgument<T>& argument) noexcept {
    return &argument.pointer;
  }
  template <class T>
  static const void* address_of(const T& argument) noexcept {
    return &argument;
  }
  template <class T>
  static std::size_t extent_of(const PointerArgument<T>& argument) noexcept {
    return argument.extent;
  }
  template <class T>
  static std::size_t extent_of(const T& argument) noexcept {
    // Both kinds of span start with their address, which is all that a pointer parameter reads of them.
    if constexpr (requires { detail::size_of_view(&argument); }) {
      return detail::size_of_view(&argument);
    } else {
      return unknown_extent;
    }
  }

  std::array<const void*, count> values_;
  std::array<std::size_t, count> extents_;
};

template <class... Values>
PackedArguments(const Values&...) -> PackedArguments<sizeof...(Values)>;

}  // namespace cuglow
