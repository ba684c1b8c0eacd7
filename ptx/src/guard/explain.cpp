#include <fmt/format.h>
#include <cuglow/ptx/detail/guard_launch.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <optional>
#include <utility>

#include "guard/layout.hpp"

namespace cuglow::ptx {
namespace {

using Kind = Site::Kind;

// Members and elements of a null pointer lie within this distance of it.
constexpr std::uint64_t null_reach = 1 << 20;
// An address further than this from all known memory is not taken for an overrun of it.
constexpr std::uint64_t overrun_reach = 1 << 16;

constexpr std::string_view advice = "(if the kernel may use it, call declare_range)";

std::string bytes(std::uint64_t count) { return fmt::format("{} byte{}", count, count == 1 ? "" : "s"); }

const char* name_of(Site::Action action) {
  return action == Site::Action::read ? "read" : action == Site::Action::write ? "write" : "atomic";
}

/// 0 inside the range or just after it.
std::uint64_t distance(const MemoryRange& range, std::uint64_t address) {
  const std::uint64_t offset = address - range.address;
  if (static_cast<std::int64_t>(offset) < 0) return -offset;
  return offset > range.size ? offset - range.size : 0;
}

bool holds(const MemoryRange& range, std::uint64_t address, std::uint64_t size) {
  return size <= range.size && address - range.address <= range.size - size;
}

class MemoryFault {
 public:
  MemoryFault(const GuardedKernel& kernel, const Site& site, const FaultRecord& record,
              std::span<const MemoryRange> ranges, const KnownMemory& known)
      : site_(site), record_(record), known_(known), target_(target(kernel, ranges, known.names)) {}

  [[nodiscard]] Fault describe() const {
    // The accesses of one check run in this order, so the first that is wrong is the one that would fault.
    auto culprit = std::ranges::find_if(site_.accesses, [this](const Site::Access& access) {
      return misaligned(access) || (target_ && !holds(target_->memory, address(access), size(access)));
    });
    if (culprit == site_.accesses.end()) culprit = site_.accesses.begin();
    const Site::Access access = misaligned(*culprit) ? *culprit : whole(*culprit);
    return {site_.kind, access.place,
            fmt::format("{} of {}, {}", name_of(access.action), bytes(size(access)), where(access))};
  }

 private:
  [[nodiscard]] std::uint64_t address(const Site::Access& access) const {
    return record_.value + static_cast<std::uint64_t>(access.offset);
  }
  [[nodiscard]] std::uint64_t size(const Site::Access& access) const {
    return access.size != 0 ? access.size : record_.extra;
  }
  [[nodiscard]] bool misaligned(const Site::Access& access) const {
    return (address(access) | (access.size == 0 ? size(access) : 0)) % access.alignment != 0;
  }

  /// Unoptimised code moves a struct a member at a time, where its author sees one access.
  [[nodiscard]] Site::Access whole(Site::Access access) const {
    for (bool grew = access.size != 0 && access.space == Space::generic; std::exchange(grew, false);) {
      for (const Site::Access& next : site_.accesses) {
        const bool before = next.offset + next.size == access.offset;
        if (next.place.line != access.place.line || next.action != access.action ||
            (target_ && holds(target_->memory, address(next), next.size)) ||
            (!before && next.offset != access.offset + access.size))
          continue;
        access.offset = std::min(access.offset, next.offset);
        access.size += next.size;
        grew = true;
      }
    }
    return access;
  }

  [[nodiscard]] std::optional<NamedRange> target(const GuardedKernel& kernel,
                                                 std::span<const MemoryRange> ranges,
                                                 std::span<const NamedRange> names) const {
    const LaunchHeader& launch = record_.launch;
    if (site_.kind == Kind::variable) return NamedRange{site_.object, {0, site_.object_size}};
    if (site_.kind == Kind::dynamic_shared)
      return NamedRange{"dynamic shared memory", {0, launch.dynamic_shared_bytes}};
    if (site_.kind == Kind::all_shared) return NamedRange{"shared memory", {0, launch.shared_bytes}};

    std::vector<NamedRange> all;
    for (std::size_t slot = 0; slot < kernel.pointer_arguments.size(); ++slot) {
      NamedRange argument{fmt::format("argument {}", kernel.pointer_arguments[slot]), ranges[slot]};
      if (site_.kind == Kind::argument && site_.argument == kernel.pointer_arguments[slot]) return argument;
      if (ranges[slot].size > 0) all.push_back(std::move(argument));
    }
    all.insert(all.end(), names.begin(), names.end());
    for (const MemoryRange& range : ranges.subspan(kernel.pointer_arguments.size()))
      all.push_back({"a range that is no longer declared", range});
    const auto gap = [this](const NamedRange& range) {
      return distance(range.memory, address(site_.accesses.front()));
    };
    const auto nearest = std::ranges::min_element(all, {}, gap);
    if (nearest == all.end() || gap(*nearest) > overrun_reach) return std::nullopt;
    return *nearest;
  }

  [[nodiscard]] std::string where(const Site::Access& access) const {
    const bool is_local = site_.kind == Kind::any_memory && record_.window == 2;
    if (is_local && access.action == Site::Action::atomic) return "in local memory, which has no atomics";
    if (site_.kind == Kind::argument && target_->memory.size == 0) {
      return fmt::format("through {}, which {}", target_->name,
                         target_->memory.address == 0 ? "is null" : "points at no device memory");
    }
    const std::uint64_t at = address(access);
    if (target_)
      return where_in(*target_, access) +
             (is_neighbour(at) ? fmt::format(", in another allocation {}", advice) : "");
    if (at + null_reach < 2 * null_reach) return "through a null pointer";
    if (misaligned(access)) return fmt::format("misaligned at {:#x}", at);
    if (record_.window != 0)
      return is_local ? "outside the thread's local variables" : "outside shared memory";
    return fmt::format("at {:#x}, which is in no argument, variable or declared range {}", at, advice);
  }

  /// Whether what looks like an overrun may be the use of memory that was not declared.
  [[nodiscard]] bool is_neighbour(std::uint64_t at) const {
    if (site_.kind != Kind::any_memory || !target_ || !known_.allocation_at) return false;
    const MemoryRange allocation = known_.allocation_at(at);
    return allocation.size > 0 && !holds(allocation, target_->memory.address, 1);
  }

  [[nodiscard]] std::string where_in(const NamedRange& range, const Site::Access& access) const {
    const std::string object = fmt::format("{} ({})", range.name, bytes(range.memory.size));
    const std::uint64_t offset = address(access) - range.memory.address;
    if (static_cast<std::int64_t>(offset) < 0)
      return fmt::format("{} before the start of {}", bytes(-offset), object);
    if (offset > range.memory.size)
      return fmt::format("{} past the end of {}", bytes(offset - range.memory.size), object);
    if (offset == range.memory.size) return "just past the end of " + object;
    if (!holds(range.memory, address(access), size(access))) return "across the end of " + object;
    if (misaligned(access) || site_.kind != Kind::any_memory)
      return fmt::format("misaligned at byte {} of {}", offset, object);
    return fmt::format("at byte {} of {}, which it may not use in this way", offset, object);
  }

  const Site& site_;
  const FaultRecord& record_;
  const KnownMemory& known_;
  std::optional<NamedRange> target_;
};

std::string describe_surface(const Site::Access& access, const FaultRecord& record) {
  const auto part = [](std::uint64_t word, int bits) { return static_cast<std::int32_t>(word >> bits); };
  const std::int32_t x = part(record.value, 0), y = part(record.value, 32);
  const std::string what = fmt::format("surface {} of {}", name_of(access.action), bytes(access.size));
  if (static_cast<std::uint32_t>(x) % access.alignment != 0)
    return fmt::format("{}, misaligned at byte {} of row {}", what, x, y);
  return fmt::format("{}, out of range at byte {} of row {} (the surface is {}x{} pixels)", what, x, y,
                     part(record.extra, 0), part(record.extra, 32));
}

std::string describe_overtime(const Site& site, const FaultRecord& record) {
  std::string text = fmt::format("still running after the time budget of {:g} ms",
                                 static_cast<double>(record.launch.budget_nanoseconds) / 1e6);
  const Place& outer = site.outermost_loop;
  if (outer.line == 0 || outer.in_library) return text;
  if (outer.file != site.place.file)
    return fmt::format("{}, inside the loop at {}:{}", text, outer.file, outer.line);
  return outer.line == site.place.line ? text
                                       : fmt::format("{}, inside the loop at line {}", text, outer.line);
}

std::string describe_other(const Site& site, const FaultRecord& record) {
  switch (site.kind) {
    case Kind::surface: return describe_surface(site.accesses.front(), record);
    case Kind::time: return describe_overtime(site, record);
    case Kind::stack: return "recursion would overflow the stack (CU_LIMIT_STACK_SIZE sets its size)";
    case Kind::indirect_call:
      if (record.value == 0) return "call through a null pointer";
      return fmt::format("call to {:#x}, which is no function of that type", record.value);
    case Kind::indirect_branch:
      return fmt::format("jump through entry {}, which its table lacks", record.value);
    case Kind::lane_mask:
      return fmt::format("warp operation whose mask {:#010x} leaves out the calling lane", record.value);
    case Kind::partial_warp: return "matrix access by less than a whole warp";
    case Kind::assertion: return "assertion failed";
    default: return "trap";
  }
}

}  // namespace

Fault explain(const GuardedModule& module, std::span<const std::byte> written, const KnownMemory& known) {
  FaultRecord record;
  std::memcpy(&record, written.data(), sizeof record);
  const GuardedKernel& kernel = module.kernels.at(record.launch.kernel);
  std::vector<MemoryRange> ranges(record.launch.range_count);
  const std::size_t first_range =
      offsetof(FaultRecord, launch) + guarding::ranges_offset(kernel.max_ranges > 0);
  std::ranges::copy(written.subspan(first_range, ranges.size() * sizeof(MemoryRange)),
                    std::as_writable_bytes(std::span{ranges}).begin());

  const Site& site = module.sites.at(record.site);
  Fault fault = site.kind <= Kind::any_memory ? MemoryFault{kernel, site, record, ranges, known}.describe()
                                              : Fault{site.kind, site.place, describe_other(site, record)};
  if (fault.place.in_library && record.caller != 0) fault.place = module.sites.at(record.caller).place;
  fault.message +=
      fmt::format(", thread ({}) of block ({})", fmt::join(record.thread, ","), fmt::join(record.block, ","));
  return fault;
}

}  // namespace cuglow::ptx
