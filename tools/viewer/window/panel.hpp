#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "viewer/stage.hpp"
#include "viewer/window/actions.hpp"

namespace cuglow::viewer {

/// What the panel shows, beyond the stage itself.
struct Status {
  std::string title;
  bool paused = false;
  /// The last one that was drawn.
  SceneFrame moment{};
  /// From the save to the first picture, and to the optimised one.
  std::optional<Milliseconds> reload_time{}, optimised_time{};
  /// The pixel under the cursor.
  std::optional<Point> cursor{};
  /// What each buffer held there when it was last read. Reading must not wait for a frame on the CPU.
  std::map<std::string, std::array<float, 4>> values_under_cursor{};
  /// How many of the window's pixels, each way, one pixel of the picture covers.
  int pixel_size = 1;
  /// Of the scene on the CPU, smoothed.
  double frames_per_second = 0;
};

/// Shows the stage and edits its parameters, camera and probes. Returns what a button asks for.
std::optional<Action> draw_panel(Stage& stage, Status& status, Probes& probes);
/// Where it ends, from the left of the window.
float panel_edge();

}  // namespace cuglow::viewer
