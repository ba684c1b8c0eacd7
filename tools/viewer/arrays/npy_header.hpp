// The start of a NumPy .npy file, which says what the rest holds.
#pragma once

#include <istream>
#include <string>

#include "viewer/arrays/element.hpp"

namespace cuglow::viewer {

struct NpyHeader {
  /// It has no shape of its own, though its members may.
  Element element{};
  Shape shape{};
  bool is_fortran_order = false;
  /// Whether any of its numbers is.
  bool is_big_endian = false;
};

/// Leaves the stream at the first element. Throws a Failure that starts with `name`.
NpyHeader read_npy_header(std::istream& file, const std::string& name);
/// All that comes before the elements.
std::string npy_header(const ArrayLayout& array);

}  // namespace cuglow::viewer
