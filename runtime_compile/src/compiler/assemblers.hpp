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

/// Whether the toolkit can assemble for an architecture such as "sm_90".
bool nvrtc_knows(const std::string& arch);

/// The only one that assembles a module as a whole program, as ptxas and the driver's JIT do. Needs NVRTC.
AssemblerOutput assemble_in_nvrtc(const std::string& ptx, const AssembleOptions& options,
                                  const std::stop_token& stop);

/// Starts soonest, but makes relocatable code, whose calls cost more registers. Needs nvJitLink.
AssemblerOutput assemble_in_jit_link(const std::string& ptx, const AssembleOptions& options,
                                     const std::stop_token& stop = {});

/// These two are the halves of assemble_in_jit_link. An object may use symbols that another defines.
AssemblerOutput assemble_object(const std::string& ptx, const AssembleOptions& options,
                                const std::stop_token& stop);
/// `ptx` is assembled and linked with the objects. It may be empty.
AssemblerOutput link_objects(std::vector<std::string> objects, const std::string& ptx,
                             const AssembleOptions& options, const std::stop_token& stop);

/// For the device of the current context. Throws Error when there is no driver.
AssemblerOutput assemble_in_driver(const std::string& ptx, const AssembleOptions& options);

}  // namespace cuglow::compiler
