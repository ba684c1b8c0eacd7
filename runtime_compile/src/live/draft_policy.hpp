#pragma once

#include <array>
#include <mutex>
#include <optional>
#include <vector>

#include "live/job.hpp"

namespace cuglow::detail {

/// Chooses the drafts of the next edit from what a program's last builds took to make and to run. A draft
/// must keep frames within the budget, and come noticeably sooner than the next better build. Any thread.
class DraftPolicy {
 public:
  /// With spare cores the builds of an edit run side by side. Without, each draft delays the optimised build.
  DraftPolicy(Milliseconds frame_budget, bool has_spare_cores, bool is_guarded = false);

  [[nodiscard]] bool has_spare_cores() const noexcept { return has_spare_cores_; }
  /// The worst first. It never has Tier::full, which every edit gets.
  [[nodiscard]] std::vector<Tier> plan() const;
  [[nodiscard]] bool allows_number_drafts() const;

  /// Call it for each edit. What speaks against a draft fades, so that none is ruled out for good.
  void age();
  /// From the start of a build's compile until it was loaded, or until a better one was.
  void built(Tier tier, Milliseconds time);
  /// The GPU time of one frame's launches. It does not allocate.
  void ran(Edit edit, DraftKind kind, Milliseconds time);

 private:
  /// The last few measurements.
  class Recent {
   public:
    void add(Milliseconds time);
    void clear() { count_ = 0; }
    /// Makes them all a little shorter, until the next one replaces them.
    void fade();
    [[nodiscard]] std::span<const Milliseconds> all() const {
      return {times_.data(), std::min(count_, times_.size())};
    }

   private:
    std::array<Milliseconds, 3> times_{};
    std::size_t count_ = 0;
    bool has_faded_ = false;
  };

  struct Speed {
    /// Its frame time over the optimised build's. A light load hides the difference, so a measurement can
    /// only raise it above what is usual.
    double usual_slowdown;
    double slowdown = usual_slowdown;
    /// A frame that waits to be compared with one of the same edit's optimised build.
    std::optional<std::pair<Edit, Milliseconds>> last_frame{};
  };

  [[nodiscard]] const Speed& speed_of(DraftKind kind) const {
    return speeds_.at(static_cast<std::size_t>(kind));
  }
  /// Of the optimised build; 0 until one has been timed.
  [[nodiscard]] Milliseconds frame_time() const;
  [[nodiscard]] bool keeps_the_frame_rate(DraftKind kind) const;
  /// A busy machine only ever adds time, so the quickest of the last few builds counts.
  [[nodiscard]] std::optional<Milliseconds> quickest(Tier tier) const;
  [[nodiscard]] bool may_lose_to_untried_light() const;
  [[nodiscard]] bool comes_sooner(Tier tier, Tier better) const;

  Milliseconds frame_budget_;
  bool has_spare_cores_;
  mutable std::mutex mutex_;
  /// By Tier.
  std::array<Recent, 3> build_times_;
  /// What the optimised build takes, or would take.
  Recent frame_times_;
  /// By DraftKind.
  std::array<Speed, 4> speeds_;
};

constexpr DraftKind draft_kind_of(Tier tier) {
  return tier == Tier::full    ? DraftKind::none
         : tier == Tier::light ? DraftKind::light
                               : DraftKind::unoptimised;
}

}  // namespace cuglow::detail
