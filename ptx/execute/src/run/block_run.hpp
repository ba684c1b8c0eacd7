#pragma once

#include <memory>

#include "run/state.hpp"

namespace cuglow::ptx::execute {

/// Runs the warps of one block in turns, and keeps its barriers. A warp gets its registers only when it
/// starts, so a kernel without barriers runs all its warps in the same memory. It serves one block after
/// another.
class BlockRun {
 public:
  /// Before the first block of each launch.
  void join(LaunchState& launch, std::size_t worker);
  /// `index` counts the grid's blocks, with x rising fastest.
  void start(std::uint64_t index);
  /// Runs for a moment, and returns the fault if there is one.
  std::optional<LaunchFault> advance();
  [[nodiscard]] bool has_ended() const { return running_.empty() && started_ == warp_count_; }

 private:
  struct Barrier {
    /// A bit for each warp.
    std::uint32_t arrived = 0, waiting = 0;
    std::uint32_t arrivals = 0;
    /// How many warps it takes, or 0 for all that have not exited.
    std::uint32_t needed = 0;
    /// For a barrier that reduces a predicate.
    std::uint32_t true_threads = 0, threads = 0;
  };

  void take_turns();
  Warp* next_warp();
  void arrive(Warp& warp);
  void release_if_complete(Barrier& barrier);
  [[noreturn]] void report_deadlock();
  [[nodiscard]] LaunchFault explain(const Stopped& stop) const;

  BlockState state_;
  std::vector<std::unique_ptr<Warp>> running_, spare_;
  /// The one that ran last.
  Warp* current_ = nullptr;
  std::size_t turn_ = 0;
  std::uint32_t warp_count_ = 0, started_ = 0;
  /// A bit for each warp that has exited.
  std::uint32_t exited_ = 0;
  std::array<Barrier, 16> barriers_{};
};

}  // namespace cuglow::ptx::execute
