#include "common/vulkan/resources.hpp"

#include <cuglow/error.hpp>

namespace cuglow::tools::vulkan {
namespace {

constexpr auto memory_as_file = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr auto semaphore_as_file = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;

VkDeviceMemory allocate(Device& device, const VkMemoryRequirements& needs, VkMemoryPropertyFlags wanted,
                        const void* chain) {
  VkPhysicalDeviceMemoryProperties kinds{};
  vkGetPhysicalDeviceMemoryProperties(device.physical, &kinds);
  for (std::uint32_t index = 0; index < kinds.memoryTypeCount; ++index) {
    if ((needs.memoryTypeBits >> index & 1U) == 0 ||
        (kinds.memoryTypes[index].propertyFlags & wanted) != wanted)
      continue;
    const VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                    .pNext = chain,
                                    .allocationSize = needs.size,
                                    .memoryTypeIndex = index};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    VULKAN_CHECK(vkAllocateMemory, device.handle, &info, nullptr, &memory);
    device.at_end([&device, memory] { vkFreeMemory(device.handle, memory, nullptr); });
    return memory;
  }
  throw Error{ErrorCode::unsupported_device, "vkAllocateMemory", device.name + " has no such memory",
              "Use another GPU"};
}

/// One of `image` and `buffer` is null.
Binding allocate_for_export(Device& device, VkMemoryRequirements needs, Placement placement, VkImage image,
                            VkBuffer buffer) {
  const bool is_dedicated = placement == Placement::dedicated;
  const std::size_t offset = is_dedicated ? 0 : 3 * needs.alignment;
  needs.size += offset;
  const VkMemoryDedicatedAllocateInfo owner{
      .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .image = image, .buffer = buffer};
  const VkExportMemoryAllocateInfo exported{.sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                            .pNext = is_dedicated ? &owner : nullptr,
                                            .handleTypes = memory_as_file};
  return {allocate(device, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &exported),
          {needs.size, is_dedicated},
          offset};
}

VkBuffer create_buffer(Device& device, std::size_t bytes, const void* chain) {
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .pNext = chain,
                                .size = bytes,
                                .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkBuffer buffer = VK_NULL_HANDLE;
  VULKAN_CHECK(vkCreateBuffer, device.handle, &info, nullptr, &buffer);
  device.at_end([&device, buffer] { vkDestroyBuffer(device.handle, buffer, nullptr); });
  return buffer;
}

VkMemoryRequirements needs_of(const Device& device, VkBuffer buffer) {
  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(device.handle, buffer, &needs);
  return needs;
}

}  // namespace

VkImageCreateInfo flat_image(VkFormat format, int width, int height) {
  return {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
          .imageType = VK_IMAGE_TYPE_2D,
          .format = format,
          .extent = {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height), 1},
          .mipLevels = 1,
          .arrayLayers = 1,
          .samples = VK_SAMPLE_COUNT_1_BIT,
          .tiling = VK_IMAGE_TILING_OPTIMAL,
          .usage =
              VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT};
}

Buffer make_buffer(Device& device, std::size_t bytes, Placement placement) {
  const VkExternalMemoryBufferCreateInfo shared{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                .handleTypes = memory_as_file};
  Buffer buffer{create_buffer(device, bytes, &shared)};
  buffer.binding =
      allocate_for_export(device, needs_of(device, buffer.handle), placement, VK_NULL_HANDLE, buffer.handle);
  VULKAN_CHECK(vkBindBufferMemory, device.handle, buffer.handle, buffer.binding.memory,
               buffer.binding.offset);
  return buffer;
}

Image make_image(Device& device, VkImageCreateInfo info, Placement placement) {
  Image image{.info = info};
  const VkExternalMemoryImageCreateInfo shared{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO,
                                               .handleTypes = memory_as_file};
  info.pNext = &shared;
  VULKAN_CHECK(vkCreateImage, device.handle, &info, nullptr, &image.handle);
  device.at_end([&device, handle = image.handle] { vkDestroyImage(device.handle, handle, nullptr); });
  VkMemoryRequirements needs{};
  vkGetImageMemoryRequirements(device.handle, image.handle, &needs);
  image.binding = allocate_for_export(device, needs, placement, image.handle, VK_NULL_HANDLE);
  VULKAN_CHECK(vkBindImageMemory, device.handle, image.handle, image.binding.memory, image.binding.offset);
  return image;
}

HostBuffer make_host_buffer(Device& device, std::size_t words) {
  VkBuffer buffer = create_buffer(device, words * sizeof(std::uint32_t), nullptr);
  VkDeviceMemory memory =
      allocate(device, needs_of(device, buffer),
               VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |
                   VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
               nullptr);
  VULKAN_CHECK(vkBindBufferMemory, device.handle, buffer, memory, 0);
  void* mapped = nullptr;
  VULKAN_CHECK(vkMapMemory, device.handle, memory, 0, VK_WHOLE_SIZE, 0, &mapped);
  return {buffer, {static_cast<std::uint32_t*>(mapped), words}};
}

VkSemaphore make_semaphore(Device& device, VkSemaphoreType type, bool is_for_cuda) {
  const VkExportSemaphoreCreateInfo exported{.sType = VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO,
                                             .handleTypes = semaphore_as_file};
  const VkSemaphoreTypeCreateInfo kind{
      .sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
      .pNext = is_for_cuda && device.exports_semaphores ? &exported : nullptr,
      .semaphoreType = type};
  const VkSemaphoreCreateInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &kind};
  VkSemaphore semaphore = VK_NULL_HANDLE;
  VULKAN_CHECK(vkCreateSemaphore, device.handle, &info, nullptr, &semaphore);
  device.at_end([&device, semaphore] { vkDestroySemaphore(device.handle, semaphore, nullptr); });
  return semaphore;
}

FileDescriptor export_file(const Device& device, VkDeviceMemory memory) {
  const auto vkGetMemoryFdKHR =
      reinterpret_cast<PFN_vkGetMemoryFdKHR>(vkGetDeviceProcAddr(device.handle, "vkGetMemoryFdKHR"));
  const VkMemoryGetFdInfoKHR info{
      .sType = VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, .memory = memory, .handleType = memory_as_file};
  int file = -1;
  VULKAN_CHECK(vkGetMemoryFdKHR, device.handle, &info, &file);
  return FileDescriptor{file};
}

FileDescriptor export_file(const Device& device, VkSemaphore semaphore) {
  if (!device.exports_semaphores) {
    throw Error{ErrorCode::unsupported_device, "vkGetSemaphoreFdKHR",
                device.name + " cannot export semaphores", "Use NVIDIA's driver"};
  }
  const auto vkGetSemaphoreFdKHR =
      reinterpret_cast<PFN_vkGetSemaphoreFdKHR>(vkGetDeviceProcAddr(device.handle, "vkGetSemaphoreFdKHR"));
  const VkSemaphoreGetFdInfoKHR info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR,
                                     .semaphore = semaphore,
                                     .handleType = semaphore_as_file};
  int file = -1;
  VULKAN_CHECK(vkGetSemaphoreFdKHR, device.handle, &info, &file);
  return FileDescriptor{file};
}

}  // namespace cuglow::tools::vulkan
