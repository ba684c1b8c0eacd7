#pragma once

#include <chrono>

#include "cpu_driver/state.hpp"

namespace cuglow::cpu {

struct Function;

struct Module : Object {
  std::optional<execute::Program> program;
  std::map<const execute::Kernel*, const Function*> functions;

  /// Set once the host watches the module: how long the guard lets a block run, or zero without the guard.
  std::optional<std::chrono::nanoseconds> watched_budget;
  /// The first of a watched module.
  SharedReport fault;

  /// What its kernels could reach at that generation of the state.
  std::shared_ptr<const execute::Resources> resources;
  std::uint64_t generation = 0;
};

struct Function : Object {
  [[nodiscard]] std::uint32_t most_threads() const;

  Module* module = nullptr;
  const execute::Kernel* kernel = nullptr;
  std::uint32_t most_dynamic_shared_bytes = 0;
  /// Only a hint, which is kept to be read back.
  int carveout = CU_SHAREDMEM_CARVEOUT_DEFAULT;
};

}  // namespace cuglow::cpu
