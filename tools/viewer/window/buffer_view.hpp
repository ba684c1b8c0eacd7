// What the inspector gives its picture and its table.
#pragma once

#include <cuglow/memory.hpp>

#include "viewer/arrays/survey.hpp"

namespace cuglow::viewer {

/// The chosen buffer, for one frame of the window.
struct BufferView {
  StreamRef stream;
  const SceneBuffer& buffer;
  const Columns& columns;
  const Channels& chosen;
  /// Grows with each frame of the scene.
  long long version = 0;
  /// False while reading the buffer would wait for a frame on the CPU.
  bool can_read = false;

  [[nodiscard]] std::size_t count() const { return buffer.memory.size() / buffer.element_bytes; }
  [[nodiscard]] std::span<const Column> chosen_columns() const {
    return std::span{columns.all}.subspan(chosen.first, chosen.count);
  }
  /// Waits for the stream.
  [[nodiscard]] std::vector<std::byte> read(std::size_t first, std::size_t elements) const {
    return to_vector(stream,
                     buffer.memory.subspan(first * buffer.element_bytes, elements * buffer.element_bytes));
  }
  /// "17", or "3, 2" in an image.
  [[nodiscard]] std::string place_of(std::size_t index) const {
    const auto width = static_cast<std::size_t>(buffer.width);
    return buffer.is_image ? std::to_string(index % width) + ", " + std::to_string(index / width)
                           : std::to_string(index);
  }
};

}  // namespace cuglow::viewer
