// A scene's parameters and camera in a JSON file.
#pragma once

#include <cuglow/scene.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace cuglow::viewer {

class Preset {
 public:
  /// Nothing for an empty path. Throws Failure if the file is missing, damaged or of a later version.
  static std::optional<Preset> read(const std::filesystem::path& file);
  /// Writes all that the running build declares. Throws Failure or std::system_error.
  static void save(const LiveScene& scene, const std::filesystem::path& file);

  /// The scene may have been edited since, so what it no longer has, or allows, only earns a warning. A value
  /// of another kind throws Failure.
  void apply(LiveScene& scene) const;

  struct Entry {
    std::string name{};
    /// Never `integer`, which JSON does not tell from a number.
    SceneParameter::Kind kind = SceneParameter::Kind::number;
    SceneParameter::Value value{};
  };

 private:
  void apply(LiveScene& scene, const Entry& entry) const;

  std::string name_;
  std::vector<Entry> parameters_;
  std::optional<SceneOrbit> camera_;
};

}  // namespace cuglow::viewer
