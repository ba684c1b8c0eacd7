// Tests against the bounds that the host works out at each launch, for a pointer that is an argument or a
// field of one.
#pragma once

#include "guard/writer.hpp"

namespace cuglow::ptx::guarding {

/// Where the check's window lies in the hidden parameter, or nothing if it can have none.
std::optional<std::size_t> claim_window(Writer& writer, const Check& check);

/// These set %cg_bad if the address in %cg_a, or the index, is outside the window.
Code test_address(const Writer& writer, std::size_t window);
Code test_index(const Writer& writer, std::size_t window, const Index& index);
/// One comparison in place of two. It also fails if the index is negative, or 0 is not in the window.
Code test_index_from_zero(const Writer& writer, std::size_t window, const Index& index);

}  // namespace cuglow::ptx::guarding
