// Puts a place in a build's code as the author knows it: by the source's name, and with the line's text.
#pragma once

#include "live/build.hpp"

namespace cuglow::detail {

Diagnostic diagnostic_for(const Origin& origin, ptx::Fault fault);
Diagnostic diagnostic_for(const Origin& origin, ptx::Remark remark);
/// For a fault that the CPU device saw, or code that it refused.
Diagnostic diagnostic_for(const Origin& origin, const CpuReport& report, bool is_guarded);
/// Only the file's name and the line, for which it reads no file.
ptx::Place as_the_author_knows_it(const Origin& origin, ptx::Place place);

}  // namespace cuglow::detail
