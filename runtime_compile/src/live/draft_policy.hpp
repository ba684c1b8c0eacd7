#pragma once

#include <cuglow/compiler.hpp>

#include <deque>
#include <mutex>

namespace cuglow::detail {

/// Decides from a program's last builds whether a draft is worth what it delays the optimised build by.
/// Any thread.
class DraftPolicy {
 public:
  enum class Plan {
    no_draft,
    /// Compile once, and assemble as a draft first. For a source whose time goes on its headers.
    draft_assembly,
    whole_draft,
  };

  /// For the next edit.
  [[nodiscard]] Plan plan();

  /// Neither is for a result from the cache.
  void compiled(Optimization optimization, Milliseconds time);
  void assembled(Optimization optimization, Milliseconds time);
  /// Call it after a draft was compiled and assembled. Its C++ types came from a compile that is no draft, so
  /// compiling the draft gained that much less than it seemed to.
  void draft_waited_for_types(Milliseconds delay);
  /// The driver loads between the host's launches, so a draft that runs slowly holds up its own successor.
  void draft_held_up_loading(Milliseconds delay);

 private:
  /// What one step of a build takes.
  struct Cost {
    void measured(Optimization optimization, Milliseconds time);
    /// For a draft that is not made, so that drafts are not ruled out for good.
    void fade(double factor);
    /// A busy machine only ever adds time, so one slow draft must not count.
    [[nodiscard]] Milliseconds draft() const;
    [[nodiscard]] bool is_known() const noexcept { return !drafts.empty() && full.count() > 0; }

    Milliseconds full{};
    /// The last few.
    std::deque<Milliseconds> drafts;
    bool has_faded = false;
  };

  std::mutex mutex_;
  Cost compile_;
  Cost assemble_;
  bool has_compiled_ = false;
};

}  // namespace cuglow::detail
