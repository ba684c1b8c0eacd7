#pragma once

#include <filesystem>
#include <optional>

namespace example {

struct Options {
  std::filesystem::path kernel;
  /// With a file, there is no window. The last frame is checked, and saved there.
  std::filesystem::path save_to{};
  /// It ends once it has drawn this many frames and shown this many edits.
  std::optional<int> frames{};
  int edits = 0;
  bool validate = false;
};

/// Prints the usage, and returns nothing, if the command line is wrong.
std::optional<Options> read_options(int argc, char** argv);

}  // namespace example
