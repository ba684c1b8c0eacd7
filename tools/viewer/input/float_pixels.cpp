#include "viewer/input/float_pixels.hpp"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <bit>

namespace cuglow::viewer {
namespace {

float read_float_sample(const std::uint8_t* at, int depth, bool big_endian) {
  if (depth == 16) return float_from_half(big_endian ? AV_RB16(at) : AV_RL16(at));
  return std::bit_cast<float>(big_endian ? AV_RB32(at) : AV_RL32(at));
}

}  // namespace

float float_from_half(std::uint32_t half) {
  constexpr std::uint32_t exponent_bits = 0x7C00;
  const std::uint32_t magnitude = (half & 0x7FFF) << 13;
  // Multiplying corrects the exponent's bias, and handles subnormal numbers too.
  const float value = (half & exponent_bits) == exponent_bits ? std::bit_cast<float>(magnitude | 0x7F800000)
                                                              : std::bit_cast<float>(magnitude) * 0x1p112F;
  return (half & 0x8000) != 0 ? -value : value;
}

bool has_float_samples(const AVFrame& frame) {
  return (av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format))->flags & AV_PIX_FMT_FLAG_FLOAT) != 0;
}

void copy_float_samples(const AVFrame& frame, std::span<Rgba32f> to, std::size_t pitch) {
  const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  const bool big_endian = (layout.flags & AV_PIX_FMT_FLAG_BE) != 0, is_grey = layout.nb_components < 3,
             has_alpha = (layout.flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
  for (std::ptrdiff_t y = 0; y < frame.height; ++y) {
    Rgba32f* const row = &to[static_cast<std::size_t>(y) * pitch];
    for (std::ptrdiff_t x = 0; x < frame.width; ++x) {
      const auto sample = [&](int index) {
        const AVComponentDescriptor& part = layout.comp[index];
        return read_float_sample(
            frame.data[part.plane] + y * frame.linesize[part.plane] + x * part.step + part.offset, part.depth,
            big_endian);
      };
      row[x] = {sample(0), sample(is_grey ? 0 : 1), sample(is_grey ? 0 : 2),
                has_alpha ? sample(layout.nb_components - 1) : 1};
    }
  }
}

}  // namespace cuglow::viewer
