// Every byte that a kernel reads or writes is found here first, so this is what keeps the host safe.
#pragma once

#include "run/state.hpp"

namespace cuglow::ptx::execute {

struct Access {
  enum class Action : std::uint8_t { read, write, atomic };

  Space space = Space::generic;
  Action action = Action::read;
  std::uint32_t size = 0;
  /// A power of two.
  std::uint32_t alignment = 1;
  /// Added to the address.
  std::int64_t offset = 0;
  /// It is volatile or atomic, so it may meet another such access without a barrier.
  bool is_deliberate = false;
};

/// What turns an address in that space into a generic one.
std::uint64_t window_of(Space space, const LaunchState& launch);

/// The host's address for one lane's access. Throws Stopped unless all of it is valid and aligned. For the
/// race checker, a store passes the bytes that it will write.
std::byte* locate(Warp& warp, const Step& step, const Access& access, std::uint64_t address, unsigned lane,
                  const std::byte* written = nullptr);

using LaneAddresses = std::array<std::byte*, warp_size>;

/// As locate() for each active lane, but quicker where they use the same piece of memory.
void locate_lanes(Warp& warp, const Step& step, const Access& access, Slot address, LaneAddresses& places);

// Blocks on other threads may use the same memory, so even plain accesses are atomic. That costs nothing.

inline std::uint64_t load_bytes(std::byte* from, std::uint32_t size) {
  const auto load = [&]<class T>(T) {
    return std::atomic_ref{*reinterpret_cast<T*>(from)}.load(std::memory_order_acquire);
  };
  return size == 4   ? load(std::uint32_t{})
         : size == 8 ? load(std::uint64_t{})
         : size == 1 ? load(std::uint8_t{})
                     : load(std::uint16_t{});
}

inline void store_bytes(std::byte* to, std::uint32_t size, std::uint64_t value) {
  const auto store = [&]<class T>(T own) {
    std::atomic_ref{*reinterpret_cast<T*>(to)}.store(own, std::memory_order_release);
  };
  if (size == 4) return store(static_cast<std::uint32_t>(value));
  if (size == 8) return store(value);
  return size == 1 ? store(static_cast<std::uint8_t>(value)) : store(static_cast<std::uint16_t>(value));
}

}  // namespace cuglow::ptx::execute
