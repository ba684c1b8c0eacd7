// A function's draft blocks in, its blocks of code out.
//
// Lanes only ever wait between blocks. So a register that is written and used up within one block means
// nothing to an inactive lane: it is written without a mask, and shares its slot with others of its kind.
// Most registers are like that, which keeps a warp's working set within the processor's first cache.
#pragma once

#include "decode/builder.hpp"

namespace cuglow::ptx::execute {

/// Adds the blocks to `code`, and completes its entry for that function. The first draft block is the entry.
void emit_function(Builder& builder, Code& code, std::uint32_t function);

}  // namespace cuglow::ptx::execute
