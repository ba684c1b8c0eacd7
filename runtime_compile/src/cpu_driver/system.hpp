// All that the CPU's driver asks of the operating system.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <thread>

namespace cuglow::cpu {

/// Zeroed memory that starts on a page, with at least `gap` unused addresses on either side.
class Pages {
 public:
  Pages() = default;
  /// Throws std::bad_alloc.
  Pages(std::size_t size, std::size_t gap);

  [[nodiscard]] std::span<std::byte> bytes() const noexcept { return bytes_; }

 private:
  std::shared_ptr<void> mapping_;
  std::span<std::byte> bytes_;
};

std::size_t total_memory();
std::size_t free_memory();
/// Those that this process may run on.
unsigned usable_cores();
/// Empty if the system does not say.
std::string processor_name();

/// From now on, each fork calls `before`, and then one of the others on either side.
void around_forks(void (*before)(), void (*in_parent)(), void (*in_child)());

/// The thread, and each that it starts, takes none of the host's signals and rounds as IEEE 754 does by
/// default.
std::jthread start_quiet_thread(std::function<void(const std::stop_token&)> body);

}  // namespace cuglow::cpu
