#include "common/vulkan/device.hpp"

#include <cuglow/error.hpp>

#include <algorithm>
#include <cstdio>

namespace cuglow::tools::vulkan {
namespace {

constexpr std::uint64_t patience_in_nanoseconds = 30'000'000'000;

VkBool32 count_complaint(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                         VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                         const VkDebugUtilsMessengerCallbackDataEXT* complaint, void* count) {
  std::fprintf(stderr, "%s\n", complaint->pMessage);
  ++*static_cast<std::atomic<int>*>(count);
  return VK_FALSE;
}

std::uint32_t count_of(const auto& list) { return static_cast<std::uint32_t>(list.size()); }

bool can_export_timelines(VkPhysicalDevice physical) {
  const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                       .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkPhysicalDeviceExternalSemaphoreInfo question{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_SEMAPHORE_INFO,
      .pNext = &type,
      .handleType = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT};
  VkExternalSemaphoreProperties answer{.sType = VK_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_PROPERTIES};
  vkGetPhysicalDeviceExternalSemaphoreProperties(physical, &question, &answer);
  return (answer.externalSemaphoreFeatures & VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT) != 0;
}

}  // namespace

Device::Device(const DeviceOptions& options) {
  load_calls();
  create_instance(options);
  choose_physical_device(options.uuid);
  create_device(!options.window_extensions.empty());
}

Device::~Device() { vkDeviceWaitIdle(handle); }

Device::Cleanup::~Cleanup() {
  for (; !steps.empty(); steps.pop_back()) steps.back()();
}

void Device::create_instance(const DeviceOptions& options) {
  const VkDebugUtilsMessengerCreateInfoEXT listener{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity =
          VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = count_complaint,
      .pUserData = options.complaints};
  const VkValidationFeatureEnableEXT synchronisation =
      VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  const VkValidationFeaturesEXT features{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                         .enabledValidationFeatureCount = 1,
                                         .pEnabledValidationFeatures = &synchronisation};
  std::vector<const char*> layers, extensions = options.window_extensions;
  if (options.complaints) {
    layers.push_back("VK_LAYER_KHRONOS_validation");
    extensions.insert(extensions.end(),
                      {VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME});
  }
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pNext = options.complaints ? &features : nullptr,
                                  .pApplicationInfo = &application,
                                  .enabledLayerCount = count_of(layers),
                                  .ppEnabledLayerNames = layers.data(),
                                  .enabledExtensionCount = count_of(extensions),
                                  .ppEnabledExtensionNames = extensions.data()};
  VULKAN_CHECK(vkCreateInstance, &info, nullptr, &instance);
  at_end([this] { vkDestroyInstance(instance, nullptr); });
  if (!options.complaints) return;

  const auto create_messenger = reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(
      vkGetInstanceProcAddr(instance, "vkCreateDebugUtilsMessengerEXT"));
  const auto destroy_messenger = reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(
      vkGetInstanceProcAddr(instance, "vkDestroyDebugUtilsMessengerEXT"));
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  VULKAN_CHECK(create_messenger, instance, &listener, nullptr, &messenger);
  at_end([=, this] { destroy_messenger(instance, messenger, nullptr); });
}

void Device::choose_physical_device(const std::optional<Uuid>& wanted) {
  constexpr std::uint32_t nvidia = 0x10DE;
  for (VkPhysicalDevice candidate : list_of<VkPhysicalDevice>(vkEnumeratePhysicalDevices, instance)) {
    VkPhysicalDeviceIDProperties ids{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &ids};
    vkGetPhysicalDeviceProperties2(candidate, &all);
    if (all.properties.apiVersion < VK_API_VERSION_1_2 ||
        (wanted && *wanted != std::to_array(ids.deviceUUID)))
      continue;
    physical = candidate;
    name = all.properties.deviceName;
    uuid = std::to_array(ids.deviceUUID);
    is_software = all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    if (all.properties.vendorID == nvidia) break;
  }
  if (!physical) {
    throw Error{ErrorCode::no_device, "vkEnumeratePhysicalDevices",
                wanted ? "Vulkan does not see the GPU that CUDA uses" : "there is no device with Vulkan 1.2",
                "Install NVIDIA's Vulkan driver, or name its ICD file in VK_DRIVER_FILES"};
  }
  exports_semaphores = can_export_timelines(physical);
  const auto families = list_of<VkQueueFamilyProperties>(vkGetPhysicalDeviceQueueFamilyProperties, physical);
  while (family < families.size() && (families[family].queueFlags & VK_QUEUE_GRAPHICS_BIT) == 0) ++family;
  if (family == families.size())
    throw Error{ErrorCode::unsupported_device, "choosing a queue", name + " cannot draw", "Use another GPU"};
}

void Device::create_device(bool presents) {
  std::vector<const char*> extensions{VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME};
  if (exports_semaphores) extensions.push_back(VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME);
  if (presents) extensions.push_back(VK_KHR_SWAPCHAIN_EXTENSION_NAME);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queues{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueFamilyIndex = family,
                                       .queueCount = 1,
                                       .pQueuePriorities = &priority};
  const VkPhysicalDeviceTimelineSemaphoreFeatures timelines{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES, .timelineSemaphore = VK_TRUE};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &timelines,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queues,
                                .enabledExtensionCount = count_of(extensions),
                                .ppEnabledExtensionNames = extensions.data()};
  VULKAN_CHECK(vkCreateDevice, physical, &info, nullptr, &handle);
  at_end([this] { vkDestroyDevice(handle, nullptr); });
  vkGetDeviceQueue(handle, family, 0, &queue);

  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                     .queueFamilyIndex = family};
  VULKAN_CHECK(vkCreateCommandPool, handle, &pool, nullptr, &pool_);
  at_end([this] { vkDestroyCommandPool(handle, pool_, nullptr); });
  const VkFenceCreateInfo fence{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  VULKAN_CHECK(vkCreateFence, handle, &fence, nullptr, &finished_);
  at_end([this] { vkDestroyFence(handle, finished_, nullptr); });
}

VkCommandBuffer Device::record(const std::function<void(VkCommandBuffer)>& commands,
                               VkCommandBuffer reused) const {
  VkCommandBuffer buffer = reused;
  const VkCommandBufferAllocateInfo one{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
  if (!buffer) VULKAN_CHECK(vkAllocateCommandBuffers, handle, &one, &buffer);
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                       .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
  VULKAN_CHECK(vkBeginCommandBuffer, buffer, &begin);
  commands(buffer);
  VULKAN_CHECK(vkEndCommandBuffer, buffer);
  return buffer;
}

void Device::submit(VkCommandBuffer commands, const std::vector<Turn>& waits,
                    const std::vector<Turn>& signals) const {
  // The waits come first in both lists.
  std::vector<VkSemaphore> semaphores;
  std::vector<std::uint64_t> values;
  for (const auto* turns : {&waits, &signals}) {
    for (const Turn& turn : *turns) {
      semaphores.push_back(turn.semaphore);
      values.push_back(turn.value);
    }
  }
  const std::vector<VkPipelineStageFlags> stages(waits.size(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  const VkTimelineSemaphoreSubmitInfo timeline{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                               .waitSemaphoreValueCount = count_of(waits),
                                               .pWaitSemaphoreValues = values.data(),
                                               .signalSemaphoreValueCount = count_of(signals),
                                               .pSignalSemaphoreValues = values.data() + waits.size()};
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &timeline,
                          .waitSemaphoreCount = count_of(waits),
                          .pWaitSemaphores = semaphores.data(),
                          .pWaitDstStageMask = stages.data(),
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands,
                          .signalSemaphoreCount = count_of(signals),
                          .pSignalSemaphores = semaphores.data() + waits.size()};
  VULKAN_CHECK(vkQueueSubmit, queue, 1, &info, VK_NULL_HANDLE);
}

void Device::wait(Turn turn) const {
  const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                 .semaphoreCount = 1,
                                 .pSemaphores = &turn.semaphore,
                                 .pValues = &turn.value};
  VULKAN_CHECK(vkWaitSemaphores, handle, &info, patience_in_nanoseconds);
}

void Device::finish() const {
  VULKAN_CHECK(vkQueueSubmit, queue, 0, nullptr, finished_);
  VULKAN_CHECK(vkWaitForFences, handle, 1, &finished_, VK_TRUE, patience_in_nanoseconds);
  VULKAN_CHECK(vkResetFences, handle, 1, &finished_);
}

void Device::signal(Turn turn) const {
  const VkSemaphoreSignalInfo info{
      .sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, .semaphore = turn.semaphore, .value = turn.value};
  VULKAN_CHECK(vkSignalSemaphore, handle, &info);
}

}  // namespace cuglow::tools::vulkan
