// What kernels may reach outside their own module. A device address is the host's address of the same byte.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace cuglow::ptx::execute {

enum class ChannelType : std::uint8_t { u8, u16, u32, s8, s16, s32, f16, f32 };

/// Pixels in rows. It does not own them.
struct Image {
  std::byte* pixels = nullptr;
  ChannelType type = ChannelType::u8;
  /// 1, 2 or 4.
  std::uint32_t channels = 1;
  /// Each is at least 1. The depth counts slices, layers or the faces of cubes.
  std::uint32_t width = 1, height = 1, depth = 1;
  /// From one row to the next. A slice is `height` rows.
  std::size_t row_bytes = 0;
};

enum class AddressMode : std::uint8_t { wrap, clamp, mirror, border };

/// A texture object. The members mean what those of CUDA_TEXTURE_DESC do.
struct Texture {
  /// The mipmap's levels, the largest first. There is at least one.
  std::vector<Image> levels{};
  std::array<AddressMode, 3> address_modes{AddressMode::clamp, AddressMode::clamp, AddressMode::clamp};
  bool filters_linearly = false;
  bool filters_between_levels = false;
  bool has_normalised_coordinates = false;
  /// Otherwise integers of 8 and 16 bits are read as floats from 0 to 1, or from -1 to 1.
  bool reads_as_integer = false;
  bool is_srgb = false;
  float level_bias = 0, lowest_level = 0, highest_level = 0;
  std::array<float, 4> border{};
};

struct Resources {
  /// The size of each allocation, by its address. They must not overlap.
  std::map<std::uint64_t, std::uint64_t> allocations{};
  /// By handle.
  std::map<std::uint64_t, Texture> textures{};
  std::map<std::uint64_t, Image> surfaces{};
};

}  // namespace cuglow::ptx::execute
