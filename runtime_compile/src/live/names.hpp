#pragma once

#include <cuglow/ptx/demangle.hpp>

#include <string_view>

namespace cuglow::detail {

using ptx::source_name;

bool equal_but_for_spaces(std::string_view first, std::string_view second) noexcept;

}  // namespace cuglow::detail
