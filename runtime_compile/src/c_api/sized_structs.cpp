#include "sized_structs.hpp"

#include <fmt/core.h>
#include <cuglow/error.hpp>

#include <algorithm>

namespace cuglow::c_api {

void require_size(std::size_t size, std::size_t least) {
  if (size >= least) return;
  throw Error{ErrorCode::invalid_argument, "cuglow's C API",
              fmt::format("a struct of at least {} bytes was said to have {}", least, size),
              "Pass the size of the struct, not that of a pointer to it"};
}

void require_no_later_fields(std::span<const std::byte> from, std::span<const std::byte> to) {
  const auto later = from.subspan(std::min(from.size(), to.size()));
  if (std::ranges::count(later, std::byte{0}) == std::ssize(later)) return;
  throw Error{ErrorCode::invalid_argument, "cuglow's C API",
              "a struct sets a field from a later version than this library, which is " CUGLOW_VERSION,
              "Update libcuglow.so, or leave that field at zero"};
}

void copy_common_fields(std::span<std::byte> to, std::span<const std::byte> from) noexcept {
  const std::size_t common = std::min(to.size(), from.size());
  std::ranges::copy(from.first(common), to.begin());
  std::ranges::fill(to.subspan(common), std::byte{0});
}

}  // namespace cuglow::c_api
