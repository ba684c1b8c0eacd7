#pragma once

// The stages of a build, in order. Each is a function from values to values, and none reads a file:
//
//   Source::frozen -> ProgramCompiler (source rewrites, PTX for each file, link) -> read_ptx -> rewrite_ptx
//   -> assemble_ptx -> Build (load) -> Program (swap)

#include <cuglow/assembler.hpp>
#include <cuglow/live_program.hpp>

#include <optional>
#include <span>
#include <string>

#include "compiler/tier.hpp"

namespace cuglow::detail {

using compiler::draft_registers;
using compiler::Tier;

/// What to build.
struct Recipe {
  Source source;
  CompileOptions options;
  /// For the assembler; 0 is no limit.
  int max_registers = 0;
  /// The Builder adds those that the source can instantiate to the name expressions.
  std::vector<std::string> optional_instances{};
  Probes probes{};
};

/// Adds what the recipe's probes need from the compiler to its options.
void compile_for_probes(Recipe& recipe);

/// What messages call a source's PTX.
std::string ptx_name(const Source& source);

/// The module as the host's check sees it. Throws ptx::ParseError.
ptx::Module read_ptx(std::string text);

struct Rewrites {
  std::optional<GuardOptions> guard{};
  bool makes_variables_placeable = false;
};

struct RewrittenPtx {
  /// Without the guard and the probes, for BuildInfo.
  ptx::Module plain;
  /// For the assembler.
  std::string text;
  /// Its text has been moved out.
  std::optional<ptx::GuardedModule> guarded{};
  ptx::ProbeMap probes{};
};

RewrittenPtx rewrite_ptx(ptx::Module module, const Rewrites& rewrites, Tier tier, Probes probes = {});

/// Lets each kernel that has more than draft_registers in `optimised` have as many in a draft, which spares
/// it from spilling.
ptx::Module with_registers_of(std::span<const FunctionResources> optimised, ptx::Module module);

/// `device_arch` is such as "sm_90". If the driver has to assemble, it does so in the current context. The
/// CPU device runs PTX, so for that the result holds the text, and counts as cached since it took no time.
Assembly assemble_ptx(const RewrittenPtx& ptx, const Recipe& recipe, const std::string& device_arch,
                      Tier tier, const std::stop_token& stop);

/// Makes assemble_ptx quick for the drafts of later edits, which will share most of this one's code.
void prepare_to_assemble(const RewrittenPtx& ptx, const Recipe& recipe, const std::string& device_arch,
                         Tier tier, const std::stop_token& stop);

}  // namespace cuglow::detail
