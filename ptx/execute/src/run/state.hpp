// What a running warp can see: its registers, its block and its launch.
#pragma once

#include <cuglow/ptx/execute/machine.hpp>

#include <atomic>
#include <bit>
#include <cstring>
#include <mutex>

#include "code.hpp"
#include "run/heap.hpp"
#include "run/race_checker.hpp"

namespace cuglow::ptx::execute {

using Clock = std::chrono::steady_clock;
using FaultKind = LaunchFault::Kind;

/// Thrown by an operation that ends the launch.
struct Stopped {
  FaultKind kind;
  std::string what;
  unsigned lane = 0;
  /// In Code::places.
  std::uint32_t place = 0;
};

struct MemoryRegion {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
};

/// Shared by all the threads that run a launch.
struct LaunchState {
  const Code& code;
  const KernelCode& kernel;
  const Launch& launch;
  const Resources& resources;
  Heap& heap;
  /// Tells one launch from the next.
  std::uint64_t serial;
  /// How many threads the machine has. Kernels see each as a multiprocessor.
  std::size_t workers;
  std::uint32_t block_threads;
  std::uint32_t shared_end;
  std::uint32_t stack_capacity;
  /// A copy, which is aligned for any type.
  MemoryRegion parameters;
  Clock::time_point started = Clock::now();
  /// The words that grid.sync() counts in.
  alignas(8) std::array<std::uint32_t, 2> grid_workspace{};
  std::mutex printing{};
};

/// The allocation that each step used last, which is most likely the one that it will use next.
using RegionCache = std::array<MemoryRegion, 256>;

struct BlockState {
  [[nodiscard]] Clock::duration own_time() const { return earlier_time + (Clock::now() - resumed); }

  LaunchState* launch = nullptr;
  /// Which of the machine's threads runs it.
  std::size_t worker = 0;
  Extent index{};
  std::vector<std::byte> shared{};
  RegionCache regions{};
  std::optional<RaceChecker> races{};
  /// Counts down as code runs. At zero the block looks at the time, and lets another warp run.
  int turns_left = 0;
  Clock::duration earlier_time{};
  Clock::time_point resumed{};
};

/// Lanes at the same place in the code. The group with the lowest key runs first.
struct LaneGroup {
  std::uint64_t key = 0;
  LaneMask lanes = 0;
};

struct Warp {
  struct alignas(64) CacheLine {
    std::array<std::byte, 64> bytes;
  };
  struct Wait {
    LaneGroup then;
    const CodeBlock* at;
  };

  [[nodiscard]] std::uint64_t get(Slot slot, unsigned lane) const {
    const std::byte* const values = registers + slot.offset;
    if (slot.width == Width::wide) return reinterpret_cast<const std::uint64_t*>(values)[lane];
    const auto* const words = reinterpret_cast<const std::uint32_t*>(values);
    return slot.width == Width::narrow ? words[lane] : *words >> lane & 1U;
  }
  void set(Slot slot, unsigned lane, std::uint64_t value) const {
    std::byte* const values = registers + slot.offset;
    auto* const words = reinterpret_cast<std::uint32_t*>(values);
    if (slot.width == Width::wide) {
      reinterpret_cast<std::uint64_t*>(values)[lane] = value;
    } else if (slot.width == Width::narrow) {
      words[lane] = static_cast<std::uint32_t>(value);
    } else {
      *words = (*words & ~(1U << lane)) | (static_cast<std::uint32_t>(value & 1U) << lane);
    }
  }
  [[nodiscard]] LaunchState& launch() const { return *block->launch; }
  [[nodiscard]] Extent thread_index(unsigned lane) const {
    const Extent& size = launch().launch.block;
    const std::uint32_t thread = number * warp_size + lane;
    return {thread % size[0], thread / size[0] % size[1], thread / size[0] / size[1]};
  }
  /// For code that may be waiting for another thread, which must then get its turn soon.
  void note_poll() {
    constexpr int turns_for_poll = 256;
    has_polled = true;
    block->turns_left -= turns_for_poll;
  }

  LaneMask active = 0;
  LaneMask alive = 0;
  std::byte* registers = nullptr;
  BlockState* block = nullptr;
  /// Within its block.
  std::uint32_t number = 0;
  /// The block of code that is running.
  std::uint32_t position = 0;
  bool has_polled = false;
  /// All its lanes are at a barrier, which has counted them.
  bool has_arrived = false;
  std::vector<LaneGroup> ready{};
  std::vector<Wait> waits{};

  /// The launch that its presets were filled for.
  std::uint64_t serial = 0;
  std::vector<CacheLine> register_file{};
  /// The stack of each lane in turn.
  std::vector<std::byte> stacks{};
  /// For each lane, the registers of the recursive calls under way.
  std::array<std::vector<std::uint64_t>, warp_size> put_aside{};
};

inline unsigned first_lane(LaneMask lanes) { return static_cast<unsigned>(std::countr_zero(lanes)); }

template <class Visit>
void for_each_lane(LaneMask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_lane(lanes));
}

/// Those of `lanes` for which `holds` is true.
template <class Test>
LaneMask lanes_where(LaneMask lanes, Test holds) {
  LaneMask found = 0;
  for_each_lane(lanes, [&](unsigned lane) { found |= LaneMask{holds(lane)} << lane; });
  return found;
}

}  // namespace cuglow::ptx::execute
