#include "live/draft_policy.hpp"

#include <algorithm>
#include <utility>

namespace cuglow::detail {

void DraftPolicy::Cost::measured(Optimization optimization, Milliseconds time) {
  constexpr std::size_t drafts_kept = 3;
  if (optimization == Optimization::full) {
    full = time;
    return;
  }
  if (std::exchange(has_faded, false) || drafts.size() == drafts_kept) drafts.pop_front();
  drafts.push_back(time);
}

void DraftPolicy::Cost::fade(double factor) {
  drafts = {draft() * factor};
  has_faded = true;
}

Milliseconds DraftPolicy::Cost::draft() const { return std::ranges::min(drafts); }

DraftPolicy::Plan DraftPolicy::plan() {
  const std::scoped_lock lock{mutex_};
  if (!compile_.is_known() || !assemble_.is_known()) return Plan::whole_draft;
  const Milliseconds full_build = compile_.full + assemble_.full;
  const Milliseconds noticeable = std::max(Milliseconds{5}, full_build / 20);
  const auto pays = [&](Milliseconds shared_work, Milliseconds extra_work) {
    return full_build - (shared_work + extra_work) > noticeable + extra_work / 10;
  };
  if (compile_.full > 1.1 * compile_.draft() && pays({}, compile_.draft() + assemble_.draft()))
    return Plan::whole_draft;
  compile_.fade(0.99);
  if (pays(compile_.full, assemble_.draft())) return Plan::draft_assembly;
  assemble_.fade(0.97);
  return Plan::no_draft;
}

void DraftPolicy::compiled(Optimization optimization, Milliseconds time) {
  const std::scoped_lock lock{mutex_};
  // The first also loads the compiler.
  if (std::exchange(has_compiled_, true)) compile_.measured(optimization, time);
}

void DraftPolicy::assembled(Optimization optimization, Milliseconds time) {
  const std::scoped_lock lock{mutex_};
  assemble_.measured(optimization, time);
}

void DraftPolicy::draft_waited_for_types(Milliseconds delay) {
  const std::scoped_lock lock{mutex_};
  if (!compile_.drafts.empty()) compile_.drafts.back() += delay;
}

void DraftPolicy::draft_held_up_loading(Milliseconds delay) {
  const std::scoped_lock lock{mutex_};
  if (!assemble_.drafts.empty()) assemble_.drafts.back() += delay;
}

}  // namespace cuglow::detail
