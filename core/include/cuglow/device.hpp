#pragma once

#include <cuda.h>

#include <array>
#include <cstdint>
#include <span>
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
  /// The GPU that Vulkan calls by this VkPhysicalDeviceIDProperties::deviceUUID. Throws no_device if CUDA
  /// does not see it, and unsupported_device on the CPU device.
  static Device with_uuid(std::span<const std::uint8_t, 16> uuid);

  [[nodiscard]] CUdevice handle() const noexcept { return handle_; }
  [[nodiscard]] std::string name() const;
  /// Vulkan's deviceUUID for the same GPU. Throws unsupported_device on the CPU device.
  [[nodiscard]] std::array<std::uint8_t, 16> uuid() const;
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
