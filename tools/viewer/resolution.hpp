#pragma once

#include <cuglow/scene.hpp>

#include <optional>

#include "viewer/size.hpp"

namespace cuglow::viewer {

/// How long a frame's passes took, in milliseconds.
struct FrameCost {
  /// Of the passes whose work grows with the picture, for each of its pixels.
  double per_pixel = 0;
  /// Of the other passes.
  double fixed = 0;
};

/// Of the last frame, which had that size, once it is done and unless the build has changed since.
std::optional<FrameCost> frame_cost(const LiveScene& scene, Size size);
/// Whether any pass has more to do for a larger picture.
bool grows_with_picture(const LiveScene& scene);
/// Whether a picture of another size would restart buffers that have had time to gather something.
bool has_per_pixel_state(const LiveScene& scene);

/// Chooses how much smaller than the window a slow scene is drawn, so that it still moves.
class Resolution {
 public:
  /// Call it once for each frame that ran to its end.
  void record(const FrameCost& cost);
  /// The size of the next frame. `would_lose_state` says that another size would restart a simulation or an
  /// accumulation, so that only frames which are far too slow justify it.
  Size choose(Size window, bool would_lose_state);

  /// Whether a frame that has run this long is so unlike the last that a small one should replace it.
  [[nodiscard]] bool is_overdue(double milliseconds) const;
  /// Starts again with a small frame.
  void forget() { *this = {}; }

  /// How many of the window's pixels, each way, one pixel of the picture covers.
  [[nodiscard]] int divisor() const { return divisor_; }
  /// Whether a frame was measured at this size, and the size has stayed.
  [[nodiscard]] bool is_settled() const { return is_settled_; }

 private:
  std::optional<FrameCost> latest_, previous_;
  Size window_;
  int divisor_ = 1;
  bool has_new_cost_ = false;
  bool is_settled_ = false;
};

}  // namespace cuglow::viewer
