#pragma once

// NVRTC and nvJitLink as found at run time. The host loads them only to learn what they are; the workers
// load the same files to run them.

#include <cuglow/compiler.hpp>

#include <filesystem>
#include <string>
#include <utility>

#include "worker/jobs.hpp"

namespace cuglow::compiler {

struct Nvrtc {
  CompilerInfo info;
  /// libnvrtc-builtins, without which NVRTC loads but compiles nothing.
  std::filesystem::path builtins;
  /// CUB's folder, if it is too old to know NVRTC and includes the standard headers regardless. It then goes
  /// into the snapshot like the user's own, which leads those includes to the shims.
  std::filesystem::path old_cub;
  /// Changes whenever the library or the toolkit's headers are replaced.
  std::string identity;

  [[nodiscard]] bool at_least(int major, int minor) const {
    return std::pair{info.major, info.minor} >= std::pair{major, minor};
  }
  /// NVRTC opens its builtins by their bare name, which fails off the loader's path unless they are loaded.
  [[nodiscard]] ToolFiles files() const { return {Tool::nvrtc, {builtins.string(), info.library.string()}}; }
};

struct JitLink {
  std::filesystem::path library;
  std::string identity;

  [[nodiscard]] ToolFiles files() const { return {Tool::jit_link, {library.string()}}; }
};

/// Throws Error{no_compiler}, and tries again at the next call.
const Nvrtc& nvrtc();

/// Each is null when there is none.
const Nvrtc* find_nvrtc();
const JitLink* jit_link();

/// Throws no_compiler if the process has loaded a driver that is too old for this NVRTC's code.
void require_driver_for(const CompilerInfo& info);

}  // namespace cuglow::compiler
