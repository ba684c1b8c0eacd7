// The range of the numbers in a buffer, and a picture of them.
#pragma once

#include <cuglow/pixels.hpp>

#include <limits>
#include <optional>

#include "viewer/arrays/element.hpp"
#include "viewer/size.hpp"

namespace cuglow::viewer {

/// One number in each element.
struct Column {
  /// Such as "position.x".
  std::string name{};
  std::size_t offset = 0;
  Scalar scalar{};
};

/// Neighbouring columns that are looked at together: one in grey, or several as red, green and blue.
struct Channels {
  std::string name{};
  std::size_t first = 0, count = 1;
};

/// What there is to choose from in an element.
struct Columns {
  /// The first 1024 numbers. Bytes of no known meaning are a column each.
  static Columns of(const Element& element);

  std::vector<Column> all{};
  std::vector<Channels> choices{};
};

struct Range {
  /// Of the finite numbers. `low` is above `high` if there are none.
  double low = std::numeric_limits<double>::infinity(), high = -std::numeric_limits<double>::infinity();
  std::size_t nans = 0, infinities = 0;
  /// The index of the first element that has a NaN or an infinity.
  std::optional<std::size_t> first_marked{};
};

/// Elements in host memory, and which of their numbers count.
struct Sample {
  std::span<const std::byte> bytes{};
  std::size_t element_bytes = 1;
  std::span<const Column> columns{};

  [[nodiscard]] std::size_t count() const { return bytes.size() / element_bytes; }
};

Range find_range(const Sample& sample);

inline constexpr Rgba8 nan_colour{255, 0, 255, 255}, infinity_colour{0, 255, 255, 255};

struct Preview {
  Size size{};
  /// How many elements, each way, one pixel stands for.
  std::size_t step = 1;
  std::vector<Rgba8> pixels{};
};

/// Lays the elements out in rows of `width`, with `low` as black and `high` as white. Where it must shrink
/// them to fit `longest_side`, a pixel is marked if any of its elements is, so that no NaN goes unseen.
Preview paint_preview(const Sample& sample, std::size_t width, double low, double high,
                      std::size_t longest_side);

}  // namespace cuglow::viewer
