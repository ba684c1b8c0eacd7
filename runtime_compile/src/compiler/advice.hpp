#pragma once

#include <cuglow/diagnostic.hpp>

#include <vector>

#include "snapshot.hpp"

namespace cuglow::compiler {

inline constexpr const char* dynamic_parallelism_advice =
    "device code cannot launch a kernel or call the CUDA runtime here (dynamic parallelism), because that "
    "needs "
    "the runtime's device library. Launch from the host instead";

/// What to do about a header that is nowhere to be found. `for_toolkit` says that a toolkit header wants it.
std::string explain_missing_header(const std::string& name, bool for_toolkit);

bool is_in_toolkit(const Diagnostic& diagnostic);

/// Turns NVRTC's messages about the rewritten files into messages about the user's own, and says what to do
/// about code that only nvcc can take.
std::vector<Diagnostic> for_the_user(std::vector<Diagnostic> diagnostics, const Snapshot& snapshot);

/// The name in "cannot open source file"; empty for any other message.
std::string unopened_header(const Diagnostic& diagnostic);

}  // namespace cuglow::compiler
