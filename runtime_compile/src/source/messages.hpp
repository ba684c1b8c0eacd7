#pragma once

// NVRTC's messages about the last attempt in; messages about the user's own files out.

#include "source/attempt.hpp"

namespace cuglow::source {

/// Ends the warning about device code that does not compile.
inline constexpr std::string_view unused_code_remark = ". No kernel uses this code, so it is left out";

struct Explained {
  std::vector<Diagnostic> messages;
  /// An error comes from something that was given up, perhaps on account of an earlier version of the source.
  bool blames_setback = false;
};

/// `kernels` holds the symbols of the kernels in the PTX, and is empty after a failure.
Explained explain(const Attempt& attempt, const Decisions& decisions, std::span<const Diagnostic> messages,
                  std::span<const std::string_view> kernels);

/// Why the function of this symbol has no body, for use if a kernel turns out to need it. Empty if it is
/// device code that another file may define.
std::vector<Diagnostic> explain_missing_body(const Attempt& attempt, const Decisions& decisions,
                                             std::string_view symbol);

/// Whether the message says that a well-known part of the host's library or of the CUDA runtime is not there.
bool is_about_host_library(const Diagnostic& message);

}  // namespace cuglow::source
