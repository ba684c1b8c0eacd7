#include <cuglow/memory.hpp>

#include <fmt/core.h>
#include <cuglow/error.hpp>

#include <limits>

namespace cuglow::detail {
namespace {

template <class Call, class To, class From>
void copy_with(const Call& call, const StreamRef& stream, To to, std::size_t room, From from,
               std::size_t bytes) {
  if (room != bytes) {
    throw Error{ErrorCode::size_mismatch, call.name,
                fmt::format("the source has {} bytes and the destination {}", bytes, room),
                "Take a subspan of the longer one"};
  }
  if (bytes == 0) return;
  const ContextScope scope{stream.context()};
  call(to, from, bytes, stream.handle());
}

}  // namespace

void throw_outside_span(std::size_t offset, std::size_t count, std::size_t size) {
  throw Error{ErrorCode::size_mismatch, "DeviceSpan::subspan",
              fmt::format("{} elements from index {} do not fit in {}", count, offset, size),
              "Keep the part inside the span"};
}

void throw_misaligned(CUdeviceptr address, std::size_t alignment) {
  throw Error{ErrorCode::invalid_argument, "DeviceSpan::as",
              fmt::format("address {:#x} is not a multiple of {}", address, alignment),
              "Start the span at an offset that suits the type"};
}

PinnedAllocation allocate_pinned(const ContextRef& context, std::size_t count, std::size_t element_size) {
  if (count == 0) return {};
  const ContextScope scope{context};
  const auto& call = driver().cuMemHostAlloc;
  void* memory = nullptr;
  const bool overflows = count > std::numeric_limits<std::size_t>::max() / element_size;
  const CUresult result = overflows ? CUDA_ERROR_OUT_OF_MEMORY
                                    : call.attempt(&memory, count * element_size, CU_MEMHOSTALLOC_DEVICEMAP);
  if (result != CUDA_SUCCESS) throw_allocation_error(result, call.name, context, count, element_size);
  return {context, memory};
}

CUdeviceptr device_address(const PinnedAllocation& pinned) {
  if (!pinned.get()) return 0;
  const ContextScope scope{pinned.context()};
  CUdeviceptr address = 0;
  driver().cuMemHostGetDevicePointer(&address, pinned.get(), 0);
  return address;
}

void copy_bytes(const StreamRef& stream, DeviceSpan<std::byte> to, std::span<const std::byte> from) {
  copy_with(driver().cuMemcpyHtoDAsync, stream, to.address(), to.size(), from.data(), from.size());
}

void copy_bytes(const StreamRef& stream, std::span<std::byte> to, DeviceSpan<const std::byte> from) {
  copy_with(driver().cuMemcpyDtoHAsync, stream, to.data(), to.size(), from.address(), from.size());
}

void copy_bytes(const StreamRef& stream, DeviceSpan<std::byte> to, DeviceSpan<const std::byte> from) {
  copy_with(driver().cuMemcpyDtoDAsync, stream, to.address(), to.size(), from.address(), from.size());
}

void fill_bytes(const StreamRef& stream, DeviceSpan<std::byte> to, unsigned char value) {
  if (to.empty()) return;
  const ContextScope scope{stream.context()};
  driver().cuMemsetD8Async(to.address(), value, to.size(), stream.handle());
}

}  // namespace cuglow::detail
