#pragma once

// The only code that calls NVRTC's and nvJitLink's compilers. It is part of the workers' program, and also of
// the library, for a host that compiles in its own process.

#include <stop_token>
#include <string>
#include <vector>

#include "compiler/nvrtc_call.hpp"

namespace cuglow::compiler {

enum class Tool {
  nvrtc,
  /// Takes the call's text as PTX, and its objects, with the call's options, and gives a cubin and a log.
  jit_link,
};

/// A tool, and the files that the host found for it.
struct ToolFiles {
  Tool tool = Tool::nvrtc;
  /// Loaded in this order. The last is the tool's own library.
  std::vector<std::string> libraries{};
};

/// Runs the tool on the calling thread. `precompiled_path` is the name under which NVRTC is to read or write
/// the call's precompiled header. NVRTC looks at `stop` only between its passes, and nvJitLink never.
NvrtcOutput run_job(const ToolFiles& files, const NvrtcCall& call, const std::string& precompiled_path = {},
                    const std::stop_token& stop = {});

/// The output of a job that was ended from outside. Both tools' logs are read to give `cause` as an error.
NvrtcOutput aborted_job(const NvrtcCall& call, const std::string& cause, Abort kind);

}  // namespace cuglow::compiler
