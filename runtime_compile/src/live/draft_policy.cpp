#include "live/draft_policy.hpp"

#include <algorithm>
#include <utility>

namespace cuglow::detail {

DraftPolicy::Plan DraftPolicy::plan() {
  const std::scoped_lock lock{mutex_};
  if (compile_.size() < 2 || assemble_.size() < 2) return Plan::whole_draft;
  Milliseconds& draft_compile = compile_[Optimization::draft];
  Milliseconds& draft_assembly = assemble_[Optimization::draft];
  const Milliseconds full_compile = compile_[Optimization::full];
  const Milliseconds full_build = full_compile + assemble_[Optimization::full];
  const Milliseconds noticeable = std::max(Milliseconds{5}, full_build / 20);
  const auto pays = [&](Milliseconds shared_work, Milliseconds extra_work) {
    return full_build - (shared_work + extra_work) > noticeable + extra_work / 10;
  };
  if (full_compile > 1.1 * draft_compile && pays({}, draft_compile + draft_assembly))
    return Plan::whole_draft;
  // A figure that is not measured again shrinks, so that one slow draft does not rule them out for good.
  draft_compile *= 0.99;
  if (pays(full_compile, draft_assembly)) return Plan::draft_assembly;
  draft_assembly *= 0.97;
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
