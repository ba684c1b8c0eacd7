// --set and --camera: from text to a scene, and back.
#pragma once

#include <cuglow/scene.hpp>

#include <string>

#include "viewer/options.hpp"

namespace cuglow::viewer {

/// Throws a usage Failure that says which names or values would do.
void apply_setting(LiveScene& scene, const Setting& setting);
/// Each --set, and --camera. Throws a usage Failure if the running build cannot take one.
void apply_settings(LiveScene& scene, const Options& options);
/// The options that bring back what is on the screen.
std::string settings_of(const LiveScene& scene);

}  // namespace cuglow::viewer
