#pragma once

// NVRTC 12.0 writes a brief log: it quotes no source line, and gives each related place a line of its own, as
// in "k.cu(2): here". Rewriting that into the form of later versions lets one parser read them all.

#include <string>
#include <string_view>

#include "nvrtc_call.hpp"

namespace cuglow::compiler {

/// The quoted lines come from `call`. Their columns stay unknown.
std::string expand_brief_log(std::string_view log, const NvrtcCall& call);

}  // namespace cuglow::compiler
