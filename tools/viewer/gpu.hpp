#pragma once

#include <cuglow/context.hpp>
#include <cuglow/error.hpp>

#include <optional>
#include <string>

namespace cuglow::viewer {

struct Gpu {
  Context context;
  /// Why frames must cross the host to reach GL, if they must.
  std::optional<Error> cannot_share{};
};

/// The GPU that runs the current GL context or, where none does, the first. Throws no_driver or no_device.
/// On the CPU device it is that device, and GL is not asked.
Gpu choose_gpu();

/// For a device that has a watchdog: what that means, and what to do about it.
std::string watchdog_warning(const Device& device);
inline constexpr const char* watchdog_remedy =
    "Keep the guard on and --time-budget under 2, or use a GPU that drives no display";
/// CUDA does not say what a watchdog's limit is. This is the shortest in common use.
inline constexpr double shortest_watchdog_seconds = 2;

}  // namespace cuglow::viewer
