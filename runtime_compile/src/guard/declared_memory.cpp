#include "guard/declared_memory.hpp"

#include <fmt/core.h>
#include <cuglow/error.hpp>

namespace cuglow::detail {
namespace {

std::size_t ranges_in(const RangeDeclaration& declaration) { return 1 + declaration.allocations; }

std::string target_of_entry(std::string_view table, std::size_t element_bytes, std::uint64_t offset) {
  if (element_bytes == sizeof(CUdeviceptr))
    return fmt::format("the target of '{}[{}]'", table, offset / element_bytes);
  if (element_bytes < sizeof(CUdeviceptr))
    return fmt::format("the target of the pointer at byte {} of '{}'", offset, table);
  return fmt::format("the target of the pointer at byte {} of '{}[{}]'", offset % element_bytes, table,
                     offset / element_bytes);
}

}  // namespace

void DeclaredMemory::set(const char* call, std::string_view name, RangeDeclaration declaration) {
  const auto known = by_name_.find(name);
  const bool is_new = known == by_name_.end();
  if (!is_new && known->second == declaration) return;
  const std::size_t ranges = ranges_ - (is_new ? 0 : ranges_in(known->second)) + ranges_in(declaration);
  if (ranges > most_ranges_) {
    throw Error{ErrorCode::invalid_argument, call,
                fmt::format("with '{}' there would be {}, which is more than the {} ranges that this program "
                            "may have",
                            name, ranges, most_ranges_),
                "Withdraw some, raise GuardOptions::max_ranges, or keep the buffers in one allocation and "
                "declare that"};
  }
  if (is_new) {
    by_name_.emplace(name, std::move(declaration));
  } else {
    known->second = std::move(declaration);
  }
  ranges_ = ranges;
  ++version_;
}

void DeclaredMemory::withdraw(std::string_view name) {
  const auto known = by_name_.find(name);
  if (known == by_name_.end()) return;
  ranges_ -= ranges_in(known->second);
  by_name_.erase(known);
  ++version_;
}

ptx::MemoryRange DeclaredMemory::around(std::uint64_t address) {
  if (sorted_version_ != version_) {
    by_address_.clear();
    for (const auto& [name, declaration] : by_name_) by_address_.add(declaration.memory);
    by_address_.settle();
    sorted_version_ = version_;
  }
  return by_address_.around(address);
}

ptx::MemoryRange DeclaredMemory::memory_of(std::string_view name) const {
  const auto known = by_name_.find(name);
  return known == by_name_.end() ? ptx::MemoryRange{} : known->second.memory;
}

void DeclaredMemory::add_to(TableContents& contents) const {
  for (const auto& [name, declaration] : by_name_) {
    contents.add(declaration.memory);
    for (const ScannedPointer& found : declaration.pointers) {
      contents.ranges.add(found.allocation);
      contents.pointers.push_back(found.pointer);
    }
  }
}

std::vector<ptx::NamedRange> DeclaredMemory::names() const {
  std::vector<ptx::NamedRange> names;
  names.reserve(ranges_);
  // The host's own name for a range comes before any that a scan gives it.
  for (const auto& [name, declaration] : by_name_)
    names.push_back({fmt::format("'{}'", name), declaration.memory, declaration.element_bytes});
  for (const auto& [name, declaration] : by_name_) {
    for (const ScannedPointer& found : declaration.pointers) {
      if (found.allocation.size == 0) continue;
      names.push_back({.name = target_of_entry(name, declaration.element_bytes, found.offset),
                       .memory = found.allocation,
                       .pointer_offset = found.pointer - found.allocation.address});
    }
  }
  return names;
}

}  // namespace cuglow::detail
