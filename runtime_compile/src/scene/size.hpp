#pragma once

#include <cstddef>

namespace cuglow::detail::scene {

struct Size {
  int width = 0;
  int height = 0;

  [[nodiscard]] std::size_t area() const {
    return static_cast<std::size_t>(width) * static_cast<std::size_t>(height);
  }
  friend bool operator==(const Size&, const Size&) = default;
};

}  // namespace cuglow::detail::scene
