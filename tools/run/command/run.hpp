#pragma once

#include "run/command/options.hpp"

namespace cuglow::run {

/// Runs the program with its kernels followed, and ends this process as the program ended. It throws only
/// before the program has started.
[[noreturn]] void run_program(const Options& options);

}  // namespace cuglow::run
