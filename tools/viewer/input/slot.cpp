#include "viewer/input/slot.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "viewer/failure.hpp"

namespace cuglow::viewer {

int pixel_bytes(layout::InputFormat format) {
  return format == layout::InputFormat::rgba32f ? 16 : format == layout::InputFormat::rgba16 ? 8 : 4;
}

void check_input_size(Size size) {
  if (std::max(size.width, size.height) <= max_side) return;
  throw Failure{ExitCode::bad_input, fmt::format("the input is {}x{}, and {} a side is the most", size.width,
                                                 size.height, max_side)};
}

DeviceSpan<std::byte> Slot::hold(Size stored, std::size_t pitch, layout::InputFormat format,
                                 Orientation orientation) {
  check_input_size(stored);
  const std::size_t bytes = pitch * static_cast<std::size_t>(stored.height);
  if (memory_.size() < bytes) {
    stream_.synchronize();
    memory_ = {stream_.context(), bytes};
  }
  const auto [xx, xy, yx, yy] = orientation;
  const int column = pixel_bytes(format), row = static_cast<int>(pitch);
  const std::int64_t first = std::int64_t{xx + xy < 0 ? stored.width - 1 : 0} * column +
                             std::int64_t{yx + yy < 0 ? stored.height - 1 : 0} * row;
  const Size upright = xx != 0 ? stored : Size{stored.height, stored.width};
  picture_.view = {.top_left = memory_.address() + static_cast<CUdeviceptr>(first),
                   .x_step = xx * column + yx * row,
                   .y_step = xy * column + yy * row,
                   .width = upright.width,
                   .height = upright.height,
                   .format = format};
  picture_.memory = memory_.subspan(0, bytes);
  return picture_.memory;
}

std::span<std::byte> Slot::staging(std::size_t bytes) {
  filled.synchronize();
  if (staging_.size() < bytes) staging_ = {stream_.context(), bytes};
  return {staging_.data(), bytes};
}

}  // namespace cuglow::viewer
