// Puts a place in a build's code as the author knows it: by the source's name, and with the line's text.
#pragma once

#include "live/build.hpp"

namespace cuglow::detail {

Diagnostic diagnostic_for(const Origin& origin, ptx::Fault fault);
/// For a fault that the CPU device saw, or code that it refused.
Diagnostic diagnostic_for(const Origin& origin, const CpuReport& report, bool is_guarded);

}  // namespace cuglow::detail
