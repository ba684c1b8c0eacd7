#pragma once

// The three places where ptxas can be had. The first two run in a worker process.

#include <cuglow/assembler.hpp>

#include <string>
#include <vector>

namespace cuglow::compiler {

struct AssemblerOutput {
  /// Empty on failure.
  std::vector<std::byte> cubin{};
  std::string log{};
  /// It ran out of time or memory, as any other assembler would.
  bool over_limit = false;
};

/// The only one that assembles a module as a whole program, as ptxas and the driver's JIT do. Needs NVRTC.
AssemblerOutput assemble_in_nvrtc(const std::string& ptx, const AssembleOptions& options,
                                  const std::stop_token& stop);

/// Starts soonest, but makes relocatable code, whose calls cost more registers. Needs nvJitLink.
AssemblerOutput assemble_in_jit_link(const std::string& ptx, const AssembleOptions& options,
                                     const std::stop_token& stop = {});

/// For the device of the current context. Throws Error when there is no driver.
AssemblerOutput assemble_in_driver(const std::string& ptx, const AssembleOptions& options);

}  // namespace cuglow::compiler
