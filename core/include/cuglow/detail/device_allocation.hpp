#pragma once

#include <cuglow/context.hpp>
#include <cuglow/device_span.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace cuglow::detail {

/// Owns device memory that no other allocation follows directly. The driver packs allocations end to end,
/// where the guard could not tell an overrun of one from a use of the next.
class DeviceAllocation {
 public:
  DeviceAllocation() = default;
  /// A small unused gap follows the memory. With a `clearance`, that many bytes of address space are kept
  /// empty on each side instead, if the driver can do that. Throws out_of_memory.
  DeviceAllocation(const ContextRef& context, std::size_t count, std::size_t element_size,
                   std::uint64_t clearance = 0);

  /// 0 if it is empty.
  [[nodiscard]] CUdeviceptr get() const noexcept;

 private:
  class Block;
  struct Free {
    void operator()(Block* block) const noexcept;
  };
  std::unique_ptr<Block, Free> block_;
};

/// The driver's allocation that holds `address`, without the gap if it is cuglow's. It is empty if there is
/// none. The context must be current.
DeviceSpan<std::byte> usable_memory_at(CUdeviceptr address);

[[noreturn]] void throw_allocation_error(CUresult result, const char* call, const ContextRef& context,
                                         std::size_t count, std::size_t element_size);

}  // namespace cuglow::detail
