#pragma once

#include <cuglow/compiler.hpp>

#include <map>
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
  /// The driver loads between the host's launches, so a draft that runs slowly holds up its own successor.
  void draft_held_up_loading(Milliseconds delay);

 private:
  std::mutex mutex_;
  std::map<Optimization, Milliseconds> compile_;
  std::map<Optimization, Milliseconds> assemble_;
  bool has_compiled_ = false;
};

}  // namespace cuglow::detail
