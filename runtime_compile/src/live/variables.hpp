#pragma once

#include <cuglow/memory.hpp>
#include <cuglow/module.hpp>
#include <cuglow/ptx/initialiser.hpp>
#include <cuglow/ptx/module.hpp>
#include <cuglow/ptx/reflection.hpp>
#include <cuglow/reload.hpp>

#include <map>
#include <string>
#include <vector>

namespace cuglow::detail {

/// A __device__ or __constant__ variable of a loaded build.
struct LoadedVariable {
  std::string ptx_type;
  /// Null when unknown.
  const ptx::Type* type = nullptr;
  ptx::Initialiser initialiser;
  DeviceSpan<std::byte> memory;
  /// Empty when they are all zero.
  std::vector<std::byte> initial_bytes;
  /// Whether `memory` is the host's, and so the same in every build.
  bool is_placed = false;
  bool is_constant = false;

  [[nodiscard]] bool has_type_of(const LoadedVariable& other) const;
  void reset(const StreamRef& stream) const;
};

/// By C++ name.
using LoadedVariables = std::map<std::string, LoadedVariable, std::less<>>;

/// Whether it is a __device__ or __constant__ variable that the source's author declared.
bool is_authors(const ptx::Variable& variable);

/// Drops the constants that the toolkit's headers leave in a module and nothing uses. There can be hundreds,
/// and each costs the assembler and the driver time.
ptx::Module without_idle_constants(ptx::Module ptx);

/// The author's variables in a module that has just been loaded.
LoadedVariables find_variables(const ContextRef& context, const ptx::Module& ptx, const Module& module,
                               const ptx::Reflection* types);

/// Queues a copy of each variable that is unchanged, and says what became of each in `next`.
std::vector<VariableFate> carry_over(const StreamRef& stream, const LoadedVariables& previous,
                                     const LoadedVariables& next);

}  // namespace cuglow::detail
