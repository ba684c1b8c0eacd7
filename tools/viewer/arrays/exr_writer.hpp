#pragma once

#include <span>
#include <string>

#include "viewer/arrays/element.hpp"

namespace cuglow::viewer {

/// Why that cannot be an EXR picture, or nothing if it can.
std::string objection_to_exr(const ArrayLayout& array);
/// The bytes of an EXR file with 32-bit float channels. There must be no objection. Throws Failure.
std::string encode_exr(const ArrayLayout& array, std::span<const std::byte> elements);

}  // namespace cuglow::viewer
