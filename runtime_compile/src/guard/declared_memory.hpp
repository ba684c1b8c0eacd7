#pragma once

#include <cuglow/ptx/detail/guard_launch.hpp>

#include <map>

#include "guard/range_table.hpp"

namespace cuglow::detail {

/// A pointer that a scan found.
struct ScannedPointer {
  std::uint64_t pointer = 0;
  /// In bytes from the start of the scanned memory.
  std::uint64_t offset = 0;
  /// Empty if a declared range holds the pointer, as that range then gives its bounds.
  ptx::MemoryRange allocation{};

  bool operator==(const ScannedPointer&) const = default;
};

/// What the host has said under one name.
struct RangeDeclaration {
  ptx::MemoryRange memory{};
  std::size_t element_bytes = 0;
  /// For a scan: the distinct pointers in `memory`, and how many allocations they lead to.
  std::vector<ScannedPointer> pointers{};
  std::size_t allocations = 0;

  bool operator==(const RangeDeclaration&) const = default;
};

/// The memory that the host has declared or had scanned, by name.
class DeclaredMemory {
 public:
  explicit DeclaredMemory(std::size_t most_ranges) : most_ranges_(most_ranges) {}

  /// Replaces what the name stood for. Past the limit it throws, as from `call`, and changes nothing.
  void set(const char* call, std::string_view name, RangeDeclaration declaration);
  void withdraw(std::string_view name);

  /// Rises at each change.
  [[nodiscard]] std::uint64_t version() const noexcept { return version_; }
  /// How many more ranges the limit allows.
  [[nodiscard]] std::size_t room() const noexcept { return most_ranges_ - ranges_; }
  /// The declared range that holds an address, leaving out what scans have found. Its size is 0 if there is
  /// none.
  [[nodiscard]] ptx::MemoryRange around(std::uint64_t address);

  /// Its size is 0 for an unknown name.
  [[nodiscard]] ptx::MemoryRange memory_of(std::string_view name) const;

  void add_to(TableContents& contents) const;
  /// Each range, as a report calls it.
  [[nodiscard]] std::vector<ptx::NamedRange> names() const;

 private:
  std::size_t most_ranges_;
  std::size_t ranges_ = 0;
  std::map<std::string, RangeDeclaration, std::less<>> by_name_;
  std::uint64_t version_ = 0;
  /// It is sorted only when it is needed, so that declaring many ranges is not quadratic.
  ptx::RangeList by_address_;
  std::uint64_t sorted_version_ = 0;
};

}  // namespace cuglow::detail
