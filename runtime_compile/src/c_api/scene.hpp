#pragma once

#include <cuglow/scene.hpp>

#include "program.hpp"

struct cuglow_scene {
  cuglow::StreamRef stream;
  cuglow::LiveScene object;
  std::optional<cuglow::c_api::News> news{};
  /// Kept across frames, so that a frame allocates nothing.
  std::vector<cuglow::SceneBinding> bindings{};
};
