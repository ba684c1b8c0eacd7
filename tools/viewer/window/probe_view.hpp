#pragma once

#include <chrono>
#include <optional>

#include "viewer/stage.hpp"
#include "viewer/window/heat_map.hpp"

namespace cuglow::viewer {

/// Switches the probes of a live scene, and shows the profile and the watched pixel. `frames` is a number
/// that grows with each frame of the scene.
class ProbeView {
 public:
  ProbeView(Stage& stage, const Options& options);

  [[nodiscard]] Probes& probes() { return probes_; }
  /// Another build is running, whose counts start from zero.
  void follow_swap(long long frames);
  /// Call it before each frame of that size.
  void aim(Size size);
  /// Fetches what finished frames have left, and returns whether there is anything new to show.
  bool collect(long long frames, bool is_paused);
  /// Returns whether a paused scene must be drawn again, for a new pixel or for the pixels' costs.
  bool draw();

 private:
  bool pick_pixel();
  void draw_watch();

  Stage& stage_;
  Probes probes_;
  HeatMap heat_map_;
  long long profiled_frames_ = 0, watched_frames_ = 0;
  std::chrono::steady_clock::time_point next_profile_;

  /// From 0 to 1 across the window, so that it stays in place when the picture's size changes.
  std::optional<std::array<double, 2>> watched_point_;
  std::array<int, 2> watched_pixel_{};
  Watched watched_;
};

}  // namespace cuglow::viewer
