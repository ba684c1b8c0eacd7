#pragma once

#include <array>
#include <optional>

#include "code.hpp"

namespace cuglow::ptx::execute {

/// Finds two threads of one block that touch the same byte of shared memory, one of them writing, with
/// nothing to order them. Each warp has a clock that ticks when it synchronises, and each thread knows up to
/// what time the accesses of the others have come before its own.
class RaceChecker {
 public:
  struct Touch {
    std::uint32_t thread = 0;
    /// In Code::places.
    std::uint32_t place = 0;
    bool writes = false;
    /// Atomic and volatile accesses are meant to meet each other.
    bool is_deliberate = false;
    /// On its warp's clock. It is 0 for a byte that has not been touched.
    std::uint32_t time = 0;
  };

  RaceChecker(std::uint32_t shared_bytes, std::uint32_t warps);

  /// Returns the earlier access that this one races with. Writing the value that is there does no harm.
  std::optional<Touch> touch(Touch access, std::uint32_t offset, std::uint32_t size, bool keeps_value);

  void synchronise_lanes(std::uint32_t warp, LaneMask lanes);
  /// The arguments have a bit for each warp. Those that wait learn of all that have arrived.
  void synchronise_warps(std::uint32_t arrived, std::uint32_t waiting);
  /// A fence publishes what its warp has done, and a fence or a poll learns what others have published.
  void publish(std::uint32_t warp);
  void learn(std::uint32_t warp);

 private:
  using Times = std::array<std::uint32_t, warp_size>;
  struct WarpClock {
    std::uint32_t now = 1;
    /// By warp: its accesses before this time come first.
    Times warps{};
    /// The same for each lane of this warp, by the lane that asks.
    std::array<Times, warp_size> lanes{};
  };
  struct History {
    Touch write;
    /// By two different threads, so that a thread which reads and then writes does not hide the other.
    std::array<Touch, 2> reads;
  };

  [[nodiscard]] bool races(const Touch& earlier, const Touch& later) const;
  /// Ticks the warp's clock, and adds all that it knows to `times`.
  void announce(std::uint32_t warp, Times& times);
  void adopt(std::uint32_t warp, const Times& times);

  std::vector<History> bytes_;
  std::vector<WarpClock> clocks_;
  Times published_{};
};

}  // namespace cuglow::ptx::execute
