// As much of a Vulkan engine as the example, the tests and the benchmark need.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <optional>
#include <string>

#include "common/vulkan/calls.hpp"

namespace cuglow::tools::vulkan {

using Uuid = std::array<std::uint8_t, VK_UUID_SIZE>;

struct DeviceOptions {
  /// Turns the validation layers on, with synchronisation validation. It counts their warnings and errors,
  /// which also go to stderr, and must outlive the device.
  std::atomic<int>* complaints = nullptr;
  /// The instance extensions that a window needs. With any, the device can make swapchains.
  std::vector<const char*> window_extensions{};
  /// Without it, an NVIDIA GPU is preferred.
  std::optional<Uuid> uuid{};
};

/// A semaphore to wait for or to signal. The value is for a timeline.
struct Turn {
  VkSemaphore semaphore = VK_NULL_HANDLE;
  std::uint64_t value = 0;
};

/// A Vulkan 1.2 device that can export memory, with one graphics queue. What is made on it lives as long as
/// it.
class Device {
 public:
  /// Throws an Error whose machine_cannot() is true if there is no such device.
  explicit Device(const DeviceOptions& options = {});
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  /// Records a command buffer that can be submitted again and again. With `reused`, whose last submission
  /// must have finished, it records into that one.
  VkCommandBuffer record(const std::function<void(VkCommandBuffer)>& commands,
                         VkCommandBuffer reused = VK_NULL_HANDLE) const;
  void submit(VkCommandBuffer commands, const std::vector<Turn>& waits = {},
              const std::vector<Turn>& signals = {}) const;
  /// The host waits for, or signals, a timeline. The wait gives up after half a minute, and throws.
  void wait(Turn turn) const;
  void signal(Turn turn) const;
  /// Waits, as long at most, for all that has been submitted. It uses a fence, which the validation layers
  /// can follow even where CUDA signals a timeline behind their back.
  void finish() const;

  /// These run in reverse order, once the device is idle.
  void at_end(std::function<void()> destroy) { cleanup_.steps.push_back(std::move(destroy)); }

  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice handle = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  std::uint32_t family = 0;
  std::string name;
  Uuid uuid{};
  bool is_software = false;
  /// NVIDIA's driver can. Mesa's lavapipe cannot.
  bool exports_semaphores = false;

 private:
  /// A member of its own, so that it also runs when the constructor throws.
  struct Cleanup {
    std::vector<std::function<void()>> steps;
    ~Cleanup();
  };

  void create_instance(const DeviceOptions& options);
  void choose_physical_device(const std::optional<Uuid>& wanted);
  void create_device(bool presents);

  VkCommandPool pool_ = VK_NULL_HANDLE;
  VkFence finished_ = VK_NULL_HANDLE;
  Cleanup cleanup_;
};

}  // namespace cuglow::tools::vulkan
