#pragma once

#include <cuglow/array.hpp>
#include <cuglow/external_memory.hpp>
#include <cuglow/sampling.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace cuglow {

/// The fields of the VkImageCreateInfo that made an image, with Vulkan's own numbers. They decide where each
/// pixel lies in memory, and the driver cannot tell when one is wrong.
struct ExternalImageInfo {
  /// VkImageType: 1 is 2D, and 2 is 3D.
  std::uint32_t type = 1;
  /// VkFormat.
  std::uint32_t format = 0;
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint32_t depth = 1;
  std::uint32_t levels = 1;
  std::uint32_t layers = 1;
  std::uint32_t samples = 1;
  /// VkImageTiling, which must be 0: optimal.
  std::uint32_t tiling = 0;
  /// VkImageUsageFlags.
  std::uint32_t usage = 0;
  /// VkImageCreateFlags.
  std::uint32_t flags = 0;

  /// Copies them from a VkImageCreateInfo. It is a template so that this header needs none of Vulkan's.
  template <class CreateInfo>
  static ExternalImageInfo of(const CreateInfo& info) {
    return {.type = static_cast<std::uint32_t>(info.imageType),
            .format = static_cast<std::uint32_t>(info.format),
            .width = info.extent.width,
            .height = info.extent.height,
            .depth = info.extent.depth,
            .levels = info.mipLevels,
            .layers = info.arrayLayers,
            .samples = static_cast<std::uint32_t>(info.samples),
            .tiling = static_cast<std::uint32_t>(info.tiling),
            .usage = static_cast<std::uint32_t>(info.usage),
            .flags = static_cast<std::uint32_t>(info.flags)};
  }
};

/// A VkImage that kernels can read and write, in VK_IMAGE_LAYOUT_GENERAL. Its row 0 is Vulkan's, the top one
/// on screen. It needs no mapping: a semaphore decides whose turn it is. Work that uses it must finish before
/// it is destroyed. One thread at a time may use it.
class ExternalImage {
 public:
  /// Which of the kernels' functions reach it: surf2Dwrite, surf2DLayeredwrite, surfCubemapwrite,
  /// surfCubemapLayeredwrite or surf3Dwrite, and their kin.
  enum class Kind { flat, layered, cube, layered_cube, volume };
  /// What each channel holds. Textures read normalized ones as floats.
  enum class Numbers { unsigned_normalized, signed_normalized, unsigned_integer, signed_integer, floating };

  /// `offset` is the one given to vkBindImageMemory. Throws unsupported_format, naming what to use instead,
  /// invalid_argument for sizes that no image has, and size_mismatch if it cannot fit in the memory.
  ExternalImage(const ExternalMemory& memory, const ExternalImageInfo& info, std::size_t offset = 0);
  /// The moved-from image throws invalid_argument.
  ExternalImage(ExternalImage&&) noexcept;
  ExternalImage& operator=(ExternalImage&&) noexcept;
  ~ExternalImage();

  [[nodiscard]] const ContextRef& context() const;
  [[nodiscard]] CUmipmappedArray handle() const;
  [[nodiscard]] Kind kind() const;
  // Of level 0.
  [[nodiscard]] int width() const;
  [[nodiscard]] int height() const;
  /// Slices, layers or faces; 1 for a flat picture.
  [[nodiscard]] int depth() const;
  [[nodiscard]] int levels() const;
  /// The VkFormat.
  [[nodiscard]] std::uint32_t format() const;
  [[nodiscard]] Numbers numbers() const;
  [[nodiscard]] std::size_t pixel_bytes() const;
  /// Whether the format is BGRA. Kernels see channels as they are stored, so `x` is then blue.
  [[nodiscard]] bool is_blue_first() const;

  // What these return is valid for as long as the image lives. They throw invalid_argument for a level or
  // layer that it lacks, and allocate only when first asked for an object.

  /// For copies: one level of one layer or cube face, or of a whole 3D image.
  [[nodiscard]] ArrayRef array(int level = 0, int layer = 0) const CUGLOW_LIFETIME_BOUND;
  /// For surf2Dwrite and its kin, with all layers or faces.
  [[nodiscard]] CUsurfObject surface(int level = 0) const;
  /// For tex2D and its kin. Throws invalid_argument if the format cannot be sampled that way.
  [[nodiscard]] CUtexObject texture(const Sampling& sampling = {}) const;

 private:
  struct State;
  [[nodiscard]] State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace cuglow
