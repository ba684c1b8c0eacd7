#pragma once

#include <cuda.h>

#include <string>
#include <vector>

namespace cuglow {

/// A GPU. Any thread may use it.
class Device {
 public:
  explicit Device(CUdevice handle) noexcept : handle_(handle) {}
  /// Throws no_device if there is no such GPU.
  static Device at(int ordinal);
  static std::vector<Device> all();

  [[nodiscard]] CUdevice handle() const noexcept { return handle_; }
  [[nodiscard]] std::string name() const;
  [[nodiscard]] int attribute(CUdevice_attribute which) const;
  /// 90 for sm_90.
  [[nodiscard]] int compute_capability() const;
  /// Whether the system ends a launch that runs for more than a few seconds, as it may where the GPU drives a
  /// display. That ends CUDA for the process.
  [[nodiscard]] bool has_watchdog() const;

  friend bool operator==(Device, Device) = default;

 private:
  CUdevice handle_;
};

}  // namespace cuglow
