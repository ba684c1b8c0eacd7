#pragma once

#include <algorithm>
#include <deque>

#include "guard/call_graph.hpp"
#include "guard/checks.hpp"
#include "guard/hazards.hpp"

namespace cuglow::ptx::guarding {

/// What one function needs.
struct FunctionPlan {
  FunctionPlan(const Module& module, const Function& function, bool compact);
  FunctionPlan(const FunctionPlan&) = delete;
  FunctionPlan& operator=(const FunctionPlan&) = delete;

  const Body body;
  const CountedLoops loops;
  const Values values;
  Checks checks;
  std::vector<std::pair<std::uint32_t, Hazard>> hazards;
  /// The first statement after the opening declarations.
  std::uint32_t entry = 0;
  /// Its own variables that a pointer may lead to.
  std::vector<const Variable*> exposed;
  /// It has local memory that `exposed` cannot list.
  bool has_loose_locals = false;

 private:
  void find_exposed();
};

/// What a module needs. The flags are by function, and count all that the function may call.
struct ModulePlan {
  ModulePlan(const Module& of, const GuardSettings& with);

  const Module& ptx;
  const GuardSettings& settings;
  const CallGraph graph;
  std::deque<FunctionPlan> functions;

  /// It may stop its thread, and so needs to know of the launch.
  std::vector<bool> checked;
  std::vector<bool> timed;
  std::vector<bool> recurses;
  std::vector<bool> looks_up;
  std::vector<bool> counts_barriers;

  bool has_shared = false;
  /// Cooperative groups keep their scratch in what the driver reserves beside the block's own.
  bool uses_reserved_shared = false;
  /// The largest that any dynamic shared array asks for.
  std::uint32_t shared_alignment = 1;
  bool has_loose_locals = false;
  bool has_clusters = false;
  /// See leaving.hpp for these two.
  bool uses_grid_barrier = false;
  bool reaches_other_blocks = false;
  bool allocates = false;
  bool reports_departures = false;

 private:
  void survey(const FunctionPlan& function);
  void note_shared(const Variable& variable);
};

inline bool any(const std::vector<bool>& flags) {
  return std::find(flags.begin(), flags.end(), true) != flags.end();
}

}  // namespace cuglow::ptx::guarding
