// The engine's own Dear ImGui windows for a scene.
#pragma once

#include <cuglow/scene.hpp>

#include <string>

namespace example {

/// Edits the scene's parameters, and lists its passes, its buffers and its last news.
void draw_panel(cuglow::LiveScene& scene, const std::string& log);
/// Shows a GL texture whose first row is the top, and returns what the mouse does over it.
cuglow::SceneMouse draw_viewport(unsigned texture, int width, int height);

}  // namespace example
