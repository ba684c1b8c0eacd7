// Rewrites that let a running kernel tell what it does, and the readers of what it leaves. docs/probes.md is
// the manual. A LiveProgram does all of this for its host. Any thread may call these functions.
#pragma once

#include <cuglow/ptx/guard.hpp>
#include <cuglow/ptx/rewriter.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace cuglow::ptx {

/// Which probes are on.
struct Probes {
  /// Reports the first instruction that makes a NaN out of operands that were not.
  bool trap_nan = false;
  /// Counts each line's instructions, active lanes, memory sectors and bank conflicts.
  bool profile = false;
  /// Records what one thread passes to printf. Nothing is printed meanwhile.
  bool watch = false;

  [[nodiscard]] bool any() const noexcept { return trap_nan || profile || watch; }
  bool operator==(const Probes&) const = default;
};

/// What the threads did on one line of the author's source, with the library code that was inlined into it.
struct LineProfile {
  std::string file{};
  int line = 0;
  /// The PTX instructions that threads executed.
  std::uint64_t count = 0;
  /// The same, counted once for all the threads of a warp that executed one together.
  std::uint64_t warp_count = 0;
  /// The 32-byte sectors of global memory that each warp's accesses touched, and the fewest that could hold
  /// the same bytes.
  std::uint64_t sectors = 0;
  std::uint64_t needed_sectors = 0;
  /// Accesses to shared memory, counted once for a warp, and the further passes that bank conflicts added.
  std::uint64_t shared_accesses = 0;
  std::uint64_t bank_conflicts = 0;

  /// The share of a warp's 32 lanes that were active, from 0 to 1.
  [[nodiscard]] double active_lanes() const noexcept;
  /// 1 is the best, and is also the answer for a line that touches no global memory.
  [[nodiscard]] double sectors_over_needed() const noexcept;
  /// Adds the other's counts.
  LineProfile& operator+=(const LineProfile& other) noexcept;
  bool operator==(const LineProfile&) const = default;
};

/// Something that a probe has to say of a place.
struct Remark {
  Place place{};
  std::string message{};
};

/// What the numbers in a probed module stand for. Its members may change between versions.
struct ProbeMap {
  struct NanSite {
    Place place{};
    /// The instruction's mnemonic. It is empty for several instructions, such as those of a maths function.
    std::string operation{};
    /// The constants among the operands. The thread reports the others.
    std::vector<std::optional<double>> operands{};
    /// The author's lines that it was inlined through, from the inside out.
    std::vector<Place> callers{};
  };
  /// The instructions of one basic block that belong to one of `lines`.
  struct Run {
    std::uint32_t counter = 0, line = 0, function = 0, instructions = 0;
  };
  struct Access {
    std::uint32_t counter = 0, line = 0, function = 0;
    Site::Action action = Site::Action::read;
    std::uint32_t bytes = 0;
  };

  Probes probes{};
  std::vector<NanSite> nan_sites{};
  std::vector<Place> lines{};
  std::vector<Run> runs{};
  std::vector<Access> accesses{};
  /// In each copy of the counters.
  std::uint32_t counter_count = 0;
  std::vector<Place> print_sites{};
};

/// Adds the probes' edits to `rewriter`, which must be of this module. Kernels keep their parameters and
/// their results. Throws ParseError for a module with 32-bit addresses, for a target before sm_70, or for one
/// that has probes already.
ProbeMap add_probes(const Module& module, Probes probes, Rewriter& rewriter);

// A probed module has the variables below. The host fills in the first, and reads the others.

/// It holds a ProbeState.
inline constexpr const char* probe_state_variable = "__cuglow_probes";
/// With `profile`: 64-bit counters. Writing zeros starts them again.
inline constexpr const char* counters_variable = "__cuglow_counters";
/// With `watch`: 32-bit words. Writing zeros to the first watch_log_head of them empties it.
inline constexpr const char* watch_log_variable = "__cuglow_watch_log";
inline constexpr std::size_t watch_log_head = 2;

/// All zeros turn each probe's extras off.
struct ProbeState {
  struct Targets {
    /// The address of a NanRecord of zeros.
    std::uint64_t nan_record = 0;
    /// The address of a 32-bit count for each pixel, row by row. Each thread of a grid that just covers that
    /// size adds the instructions that it executed.
    std::uint64_t costs = 0;
    std::uint32_t width = 0, height = 0;
    /// The watched thread's position in the grid, as blockIdx * blockDim + threadIdx.
    std::array<std::uint32_t, 3> thread{};
    std::uint32_t is_watching = 0;
  };

  Targets targets{};
  /// The thread that writes the record sets this, so that no other does.
  std::uint64_t is_nan_claimed = 0;
};

struct NanRecord {
  /// One more than the sum of the words below. A host that sees this can tell whether they have all arrived.
  std::uint64_t seal = 0;
  std::array<double, 3> operands{};
  /// From 1.
  std::uint32_t site = 0;
  std::array<std::uint32_t, 3> thread{}, block{}, block_size{};
};

/// Such as "sqrt(-0.25) made a NaN at (35, 2), in thread (3,2,0) of block (1,0,0)".
Remark explain(const ProbeMap& map, const NanRecord& record);

struct ProfileReading {
  /// Each line that ran, by file and line. The maths library's own functions are one entry with line 0.
  std::vector<LineProfile> lines{};
  /// The accesses that waste much of their function's time, each with its remedy.
  std::vector<Remark> findings{};
};
ProfileReading read_profile(const ProbeMap& map, std::span<const std::uint64_t> counters);

struct WatchReading {
  /// The text of each call to printf, in order, without its last newline.
  std::vector<Remark> prints{};
  /// The log was full, so later calls are missing.
  bool is_cut_short = false;
};
WatchReading read_watch_log(const ProbeMap& map, std::span<const std::uint32_t> log);

}  // namespace cuglow::ptx
