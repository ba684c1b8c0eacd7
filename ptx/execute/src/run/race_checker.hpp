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
  };

  RaceChecker(std::uint32_t shared_bytes, std::uint32_t warps);

  /// Returns an earlier access that this one races with. Threads may all write the same value, so a write
  /// that `keeps_value` does not race with plain writes.
  std::optional<Touch> touch(const Touch& access, std::uint32_t offset, std::uint32_t size, bool keeps_value);

  void synchronise_lanes(std::uint32_t warp, LaneMask lanes);
  /// The arguments have a bit for each warp. Those that wait learn of all that have arrived.
  void synchronise_warps(std::uint32_t arrived, std::uint32_t waiting);
  /// A fence publishes what its warp has done, and an atomic or volatile read learns what was published.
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
  /// The same access by several lanes of a warp.
  struct Record {
    std::uint32_t warp = 0;
    LaneMask lanes = 0;
    /// On the warp's clock.
    std::uint32_t time = 0;
    std::uint32_t place = 0;
    bool is_deliberate = false;
  };
  /// The accesses to a byte that a later one could still race with.
  struct History {
    std::vector<Record> writes, reads;
  };

  /// The lanes of `earlier` whose access is not known to have come before `later`.
  [[nodiscard]] LaneMask racing_lanes(const Record& earlier, const Touch& later) const;
  void remember(std::vector<Record>& records, const Touch& access) const;
  /// Ticks the warp's clock, and adds all that it knows to `times`.
  void announce(std::uint32_t warp, Times& times);
  void adopt(std::uint32_t warp, const Times& times);

  std::vector<History> bytes_;
  std::vector<WarpClock> clocks_;
  Times published_{};
};

}  // namespace cuglow::ptx::execute
