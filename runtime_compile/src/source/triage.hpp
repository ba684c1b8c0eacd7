#pragma once

// NVRTC has refused a file as it is. These tell from its errors whether taking host code out could help, so
// that an everyday mistake in a kernel is reported without a second compile.

#include "source/declarations.hpp"

namespace cuglow::source {

bool may_be_about_host_code(std::span<const Diagnostic> messages);

/// Whether the first error is a name that the user's own device code uses and nothing declares.
bool is_mistake_in_device_code(const Tree& tree, std::span<const Diagnostic> messages);

}  // namespace cuglow::source
