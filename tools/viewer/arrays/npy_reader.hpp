#pragma once

#include <filesystem>
#include <vector>

#include "viewer/arrays/element.hpp"

namespace cuglow::viewer {

/// The contents of a .npy file, laid out for the buffer of that name. It converts no number. If the file is
/// damaged or does not fit the buffer, it throws a Failure that says how, before it reads any element.
std::vector<std::byte> read_npy(const std::filesystem::path& file, const std::string& buffer,
                                const ArrayLayout& wanted);

}  // namespace cuglow::viewer
