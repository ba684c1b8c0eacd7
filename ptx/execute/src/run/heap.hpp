#pragma once

#include <shared_mutex>

#include "code.hpp"

namespace cuglow::ptx::execute {

/// What malloc in a kernel allocates from. Its memory stays valid when a block is freed, so a thread that
/// races with the free cannot harm the host. Any thread may use it.
class Heap {
 public:
  explicit Heap(std::size_t bytes) : capacity_(bytes) {}

  /// 0 if there is no room.
  std::uint64_t allocate(std::uint64_t size);
  /// Returns false if no block starts there.
  bool release(std::uint64_t address);
  /// The address and size of the last block that starts at or before `address`, or zeros.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> block_before(std::uint64_t address) const;

 private:
  mutable std::shared_mutex mutex_;
  std::size_t capacity_;
  /// Empty until the first allocation.
  std::vector<std::byte> memory_;
  Allocations used_;
  Allocations unused_;
};

}  // namespace cuglow::ptx::execute
