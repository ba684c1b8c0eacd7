#include "common/vulkan/commands.hpp"

namespace cuglow::tools::vulkan {
namespace {

constexpr VkPipelineStageFlags all_stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
constexpr VkAccessFlags any_access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

void image_barrier(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to,
                   std::uint32_t giver, std::uint32_t taker) {
  const VkImageMemoryBarrier barrier{
      .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
      .dstAccessMask = any_access,
      .oldLayout = from,
      .newLayout = to,
      .srcQueueFamilyIndex = giver,
      .dstQueueFamilyIndex = taker,
      .image = image,
      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS, 0,
                           VK_REMAINING_ARRAY_LAYERS}};
  vkCmdPipelineBarrier(commands, all_stages, all_stages, 0, 0, nullptr, 0, nullptr, 1, &barrier);
}

void buffer_barrier(VkCommandBuffer commands, VkBuffer buffer, std::uint32_t giver, std::uint32_t taker) {
  const VkBufferMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                      .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                      .dstAccessMask = any_access,
                                      .srcQueueFamilyIndex = giver,
                                      .dstQueueFamilyIndex = taker,
                                      .buffer = buffer,
                                      .size = VK_WHOLE_SIZE};
  vkCmdPipelineBarrier(commands, all_stages, all_stages, 0, 0, nullptr, 1, &barrier, 0, nullptr);
}

}  // namespace

void change_layout(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to) {
  image_barrier(commands, image, from, to, VK_QUEUE_FAMILY_IGNORED, VK_QUEUE_FAMILY_IGNORED);
}

void acquire_from_cuda(VkCommandBuffer commands, const Device& device, VkImage image) {
  image_barrier(commands, image, VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_GENERAL, VK_QUEUE_FAMILY_EXTERNAL,
                device.family);
}

void acquire_from_cuda(VkCommandBuffer commands, const Device& device, VkBuffer buffer) {
  buffer_barrier(commands, buffer, VK_QUEUE_FAMILY_EXTERNAL, device.family);
}

void release_to_cuda(VkCommandBuffer commands, const Device& device, VkImage image) {
  image_barrier(commands, image, VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_GENERAL, device.family,
                VK_QUEUE_FAMILY_EXTERNAL);
}

void release_to_cuda(VkCommandBuffer commands, const Device& device, VkBuffer buffer) {
  buffer_barrier(commands, buffer, device.family, VK_QUEUE_FAMILY_EXTERNAL);
}

void show_to_host(VkCommandBuffer commands) {
  const VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                .dstAccessMask = VK_ACCESS_HOST_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                       VK_PIPELINE_STAGE_HOST_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 1, &barrier, 0,
                       nullptr, 0, nullptr);
}

}  // namespace cuglow::tools::vulkan
