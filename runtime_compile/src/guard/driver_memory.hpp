#pragma once

#include <cuglow/ptx/detail/guard_ranges.hpp>

#include <array>

namespace cuglow::detail {

/// Asks the driver which allocation holds an address. That is one call for memory from cuMemAlloc, from a
/// pool and for managed memory. For virtual memory the driver gives only one piece that cuMemMap has mapped,
/// so this joins the pieces that lie side by side in one reservation.
class DriverMemory {
 public:
  /// Gives the range that holds an address, or an empty one.
  using Query = ptx::MemoryRange (*)(std::uint64_t address);

  DriverMemory() noexcept;
  /// With these in the driver's place.
  DriverMemory(Query piece_at, Query reservation_at) noexcept
      : piece_at_(piece_at), reservation_at_(reservation_at) {}

  /// Its size is 0 if there is none. The context must be current. It allocates nothing.
  [[nodiscard]] ptx::MemoryRange around(std::uint64_t address);

 private:
  /// Mapped pieces with no gap between them.
  struct Run {
    ptx::MemoryRange memory{};
    std::size_t pieces = 0;
    /// How often it has been the answer since each piece was last asked for.
    std::size_t uses = 0;
  };

  [[nodiscard]] ptx::MemoryRange joined(ptx::MemoryRange piece, ptx::MemoryRange reservation);

  Query piece_at_;
  Query reservation_at_;
  /// Asking for each of a thousand pieces would take longer than a launch.
  std::array<Run, 8> long_runs_{};
  std::size_t next_long_run_ = 0;
};

}  // namespace cuglow::detail
