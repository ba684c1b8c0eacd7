#pragma once

#include <cuglow/live_program.hpp>
#include <cuglow/ptx/detail/guard_launch.hpp>

#include <vector>

namespace cuglow::detail {

/// Throws invalid_argument unless it is above zero.
std::chrono::nanoseconds checked_budget(Milliseconds budget);

/// Its size is 0 if there is none. The context must be current.
ptx::MemoryRange allocation_at(std::uint64_t address);

/// What holds for the guarded launches of all a program's builds: how long they may run, and which memory
/// they may use beside their arguments and variables.
class LaunchRules {
 public:
  /// Launches must come after the work that this queues on `stream`.
  LaunchRules(const StreamRef& stream, const GuardOptions& options);

  void declare(std::string_view name, ptx::MemoryRange memory, std::size_t element_bytes);
  void withdraw(std::string_view name);
  [[nodiscard]] const std::vector<ptx::NamedRange>& declared() const noexcept { return declared_; }
  /// As much of GuardOptions::other_memory as fits beside the declared ranges.
  [[nodiscard]] std::span<const DeviceSpan<std::byte>> other_memory() const;
  [[nodiscard]] bool is_all_declared() const noexcept { return options_.declares_all_memory; }

  /// The memory that a bare pointer leads into: the host's answer, a declared range, or else the driver's
  /// allocation. Its size is 0 if there is none. The context must be current.
  [[nodiscard]] ptx::MemoryRange range_around(CUdeviceptr pointer) const;

  [[nodiscard]] std::chrono::nanoseconds time_budget() const noexcept { return time_budget_; }
  [[nodiscard]] CUdeviceptr heap_record() const noexcept { return heap_record_.address(); }

 private:
  GuardOptions options_;
  std::chrono::nanoseconds time_budget_;
  DeviceBuffer<std::byte> heap_record_;
  std::vector<ptx::NamedRange> declared_;
};

}  // namespace cuglow::detail
