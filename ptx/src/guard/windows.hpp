// Tests against the bounds that the host works out at each launch, for a pointer that is an argument or a
// field of one.
#pragma once

#include "guard/writer.hpp"

namespace cuglow::ptx::guarding {

/// Where the check's window lies in the hidden parameter, or nothing if it can have none.
std::optional<std::size_t> claim_window(Writer& writer, const Check& check);

/// These set %cg_bad if an address in %cg_a, or one of the registers, is outside the window.
Code test_address(const Writer& writer, std::size_t window);
Code test_indices(const Writer& writer, std::size_t window, bool is_signed,
                  std::span<const std::string_view> registers);
/// One comparison, which also fails for an index that is inside the window but negative.
Code test_index_from_zero(const Writer& writer, std::size_t window, std::string_view index);

}  // namespace cuglow::ptx::guarding
