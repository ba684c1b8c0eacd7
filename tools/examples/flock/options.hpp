// The command line.
#pragma once

#include <filesystem>
#include <optional>
#include <span>

namespace flock {

inline constexpr int default_frames = 30;

inline constexpr const char* usage =
    R"(usage: example-flock [--window | --save FILE.ppm] [--frames N] [--birds N] [--kernels DIR]
  --window       show the flock until the window is closed; hold Space to rebuild it with wind
  --frames N     stop after N frames; without a window the default is 30
  --birds N      from 1 to 30000; the default is 1000
  --kernels DIR  where simulation.cu and view.cu are
Without a window it checks its last frame, and exits with 1 if that is wrong or a kernel was stopped:
  --save FILE    write that frame
  --wind-from N  rebuild the simulation with wind before frame N, counted from 0
  --no-check     skip the check of the frame, for a driver that runs no kernels)";

struct Options {
  bool has_window = false;
  std::optional<int> frames{};
  int birds = 1000;
  std::filesystem::path kernels{};
  std::filesystem::path save{};
  std::optional<int> wind_from{};
  bool checks = true;
};

/// Takes the arguments after the program's name. Throws std::invalid_argument, with the cause.
[[nodiscard]] Options parse_options(std::span<char* const> arguments);

}  // namespace flock
