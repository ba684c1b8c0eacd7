// The barriers around Vulkan's turn with a shared buffer or image. They order it after, and before,
// everything.
#pragma once

#include "common/vulkan/device.hpp"

namespace cuglow::tools::vulkan {

/// Also orders what was written before it with what comes after.
void change_layout(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to);

// To Vulkan, CUDA is a queue family. An image is in VK_IMAGE_LAYOUT_GENERAL on both sides.
void acquire_from_cuda(VkCommandBuffer commands, const Device& device, VkImage image);
void acquire_from_cuda(VkCommandBuffer commands, const Device& device, VkBuffer buffer);
void release_to_cuda(VkCommandBuffer commands, const Device& device, VkImage image);
void release_to_cuda(VkCommandBuffer commands, const Device& device, VkBuffer buffer);

/// Follows a copy into a HostBuffer, so that the host and later copies see it.
void show_to_host(VkCommandBuffer commands);

}  // namespace cuglow::tools::vulkan
