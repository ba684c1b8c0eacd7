#pragma once

#include <memory>
#include <vector>

#include "live/build.hpp"

namespace cuglow::detail {

/// Checked builds that have been swapped out: those whose verdict is still open, and the last that ran clean.
/// Nothing here waits for their launches.
class EarlierBuilds {
 public:
  enum class Role { fallback, replaced_draft };

  void add(std::unique_ptr<Build> build, Role role);

  // Each gives up one build, or null.
  std::unique_ptr<Build> take_stopped();
  /// One that finished clean, and that the program would not go back to.
  std::unique_ptr<Build> take_needless();
  /// The newest to go back to from a fault in `faulty`.
  std::unique_ptr<Build> take_fallback(Edit faulty);

  /// The build that a fault would now go back to, or null.
  [[nodiscard]] Build* newest_fallback() const;
  void for_each(const auto& action) const {
    for (const Entry& entry : entries_) action(*entry.build);
  }

 private:
  struct Entry {
    std::unique_ptr<Build> build;
    bool is_fallback;
    bool ran_clean = false;
  };

  std::unique_ptr<Build> take(std::size_t index);

  /// The oldest first.
  std::vector<Entry> entries_;
};

}  // namespace cuglow::detail
