#include "live/draft_policy.hpp"

#include <utility>

namespace cuglow::detail {

DraftPolicy::Plan DraftPolicy::plan() {
  constexpr Milliseconds least_gain{5};
  constexpr double margin = 0.1;
  // A figure that is not measured again shrinks, so that one slow draft does not rule them out for good.
  constexpr double fading = 0.98;

  const std::scoped_lock lock{mutex_};
  if (compile_.size() < 2 || assemble_.size() < 2) return Plan::whole_draft;
  Milliseconds& draft_compile = compile_[Optimization::draft];
  Milliseconds& draft_assembly = assemble_[Optimization::draft];

  const Milliseconds compile_gain = compile_[Optimization::full] - draft_compile;
  const Milliseconds assembly_gain = assemble_[Optimization::full] - draft_assembly;
  const auto pays = [&](Milliseconds gain, Milliseconds delay) { return gain > margin * delay + least_gain; };
  if (compile_gain > margin * draft_compile &&
      pays(compile_gain + assembly_gain, draft_compile + draft_assembly))
    return Plan::whole_draft;
  draft_compile *= fading;
  if (pays(assembly_gain, draft_assembly)) return Plan::draft_assembly;
  draft_assembly *= fading;
  return Plan::no_draft;
}

void DraftPolicy::compiled(Optimization optimization, Milliseconds time) {
  const std::scoped_lock lock{mutex_};
  // The first also loads the compiler.
  if (std::exchange(has_compiled_, true)) compile_[optimization] = time;
}

void DraftPolicy::assembled(Optimization optimization, Milliseconds time) {
  const std::scoped_lock lock{mutex_};
  assemble_[optimization] = time;
}

void DraftPolicy::draft_held_up_loading(Milliseconds delay) {
  const std::scoped_lock lock{mutex_};
  assemble_[Optimization::draft] += delay;
}

}  // namespace cuglow::detail
