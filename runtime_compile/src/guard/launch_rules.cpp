#include "guard/launch_rules.hpp"

#include <fmt/core.h>
#include <cuglow/error.hpp>

#include <algorithm>

namespace cuglow::detail {
namespace {

// Smaller values are counts and handles, which need not cost a call to the driver.
constexpr CUdeviceptr lowest_address = 1 << 16;

}  // namespace

std::chrono::nanoseconds checked_budget(Milliseconds budget) {
  if (budget.count() > 0) {
    // Longer is as good as no limit, and would overflow.
    constexpr Milliseconds longest = std::chrono::years{100};
    return std::chrono::duration_cast<std::chrono::nanoseconds>(std::min(budget, longest));
  }
  throw Error{ErrorCode::invalid_argument, "LiveProgram",
              fmt::format("the guard's time budget is {} ms", budget.count()), "Give a time above zero"};
}

ptx::MemoryRange allocation_at(std::uint64_t address) {
  const DeviceSpan<std::byte> memory = usable_memory_at(address);
  return {memory.address(), memory.size()};
}

LaunchRules::LaunchRules(const StreamRef& stream, const GuardOptions& options)
    : options_(options),
      time_budget_(checked_budget(options.time_budget)),
      heap_record_(stream.context(), ptx::heap_record_size) {
  require_guard_support(stream.context().device());
  fill_bytes(stream, heap_record_, 0);
}

void LaunchRules::declare(std::string_view name, ptx::MemoryRange memory, std::size_t element_bytes) {
  if (const auto known = std::ranges::find(declared_, name, &ptx::NamedRange::name);
      known != declared_.end()) {
    known->memory = memory;
    known->element_bytes = element_bytes;
  } else if (declared_.size() < options_.max_ranges) {
    declared_.push_back({std::string{name}, memory, element_bytes});
  } else {
    throw Error{ErrorCode::invalid_argument, "LiveProgram::declare_range",
                fmt::format("'{}' would be one more than the {} ranges that a program may have", name,
                            options_.max_ranges),
                "Withdraw one, or keep the buffers in one allocation and declare that"};
  }
}

void LaunchRules::withdraw(std::string_view name) {
  std::erase_if(declared_, [&](const ptx::NamedRange& range) { return range.name == name; });
}

std::span<const DeviceSpan<std::byte>> LaunchRules::other_memory() const {
  if (!options_.other_memory) return {};
  const std::span<const DeviceSpan<std::byte>> memory = options_.other_memory();
  return memory.first(std::min(memory.size(), options_.max_ranges - declared_.size()));
}

ptx::MemoryRange LaunchRules::range_around(CUdeviceptr pointer) const {
  if (pointer < lowest_address) return {pointer, 0};
  // The second try is for a pointer just past the end of its memory.
  for (const CUdeviceptr inside : {pointer, pointer - 1}) {
    const auto block = options_.memory_around ? options_.memory_around(inside) : DeviceSpan<std::byte>{};
    if (!block.empty()) return {block.address(), block.size()};
    for (const ptx::NamedRange& range : declared_) {
      if (inside - range.memory.address < range.memory.size) return range.memory;
    }
    if (const ptx::MemoryRange allocation = allocation_at(inside); allocation.size > 0) return allocation;
  }
  return {pointer, 0};
}

}  // namespace cuglow::detail

void cuglow::require_guard_support(const Device& device) {
  if (device.compute_capability() >= ptx::oldest_guarded_architecture) return;
  throw Error{ErrorCode::unsupported_device, "LiveProgram",
              fmt::format("the guard needs sm_{} or later, and {} is sm_{}", ptx::oldest_guarded_architecture,
                          device.name(), device.compute_capability()),
              "Run without the guard; a kernel that faults then ends CUDA for the whole process"};
}
