// Code that a graph still refers to after its program has been destroyed. The driver tells of a graph's end
// on a thread that may not call CUDA, so the code waits here until some program next unloads a build of its
// own.
#pragma once

#include <cuglow/module.hpp>

#include <memory>

#include "guard/loaded_guard.hpp"
#include "live/loaded_probes.hpp"

namespace cuglow::detail {

/// All that a replay of a build's kernels touches.
struct KeptCode {
  /// It expires with the last graph.
  std::weak_ptr<const void> keepers;
  std::shared_ptr<const LaunchRules> rules;
  std::unique_ptr<LoadedGuard> guard;
  std::unique_ptr<LoadedProbes> probes;
  Module module;
};

/// Any thread.
void keep_loaded(KeptCode code);
/// Unloads the code that no graph refers to any more, which may wait for the GPU. Any thread.
void unload_released_code();

}  // namespace cuglow::detail
