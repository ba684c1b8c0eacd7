#pragma once

#include <cuglow/compiler.hpp>
#include <cuglow/probes.hpp>

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "viewer/size.hpp"

namespace cuglow::viewer {

/// --set NAME=VALUE
using Setting = std::pair<std::string, std::string>;

/// --input NAME=SOURCE and --dump BUFFER=FILE
struct NamedFile {
  std::string name, file;
};

/// --device. `automatic` is the GPU if there is a usable one, and otherwise the CPU.
enum class DeviceChoice { automatic, gpu, cpu };

/// The command line of `live` and `render`.
struct Options {
  std::filesystem::path scene{};
  CompileOptions compile{};
  std::vector<Setting> settings{};
  /// Yaw, pitch and distance.
  std::optional<std::array<float, 3>> camera{};
  bool guard = true;
  std::optional<double> time_budget{};
  std::optional<double> frame_budget_ms{};
  std::optional<Size> size{};
  std::string input{};
  std::vector<NamedFile> named_inputs{};
  std::vector<NamedFile> dumps{};
  std::filesystem::path preset{};
  bool nvdec = true;
  double start_time = 0;
  std::optional<int> frames{};
  std::optional<DeviceChoice> device{};
  bool check_races = false;
  Probes probes{};
  std::optional<std::array<int, 2>> watched_pixel{};

  // live
  std::optional<float> ui_scale{};
  bool panel = true;
  bool full_resolution = false;

  // render
  std::filesystem::path output{};
  std::filesystem::path profile{};
  bool sound = true;
  std::optional<double> rate{};
  std::optional<std::array<float, 2>> mouse{};
  std::string keys{};
};

}  // namespace cuglow::viewer
