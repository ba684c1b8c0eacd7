// What a LiveProgram's probes have seen. docs/probes.md is the manual.
#pragma once

#include <cuglow/diagnostic.hpp>
#include <cuglow/ptx/probes.hpp>

#include <cstdint>
#include <vector>

namespace cuglow {

using ptx::LineProfile;
using ptx::Probes;

/// The work of one build's launches, over some time.
struct Profile {
  /// Each line that ran, by file and line.
  std::vector<LineProfile> lines{};
  /// A warning for each wasteful access, with its remedy.
  std::vector<Diagnostic> findings{};
  /// After LiveProgram::map_costs, the instructions that were executed for each pixel, row by row.
  std::vector<std::uint32_t> costs{};
  int width = 0, height = 0;
};

/// What the watched thread gave to CUGLOW_WATCH and printf.
struct Watched {
  struct Print {
    std::string file;
    int line = 0;
    /// Without its last newline.
    std::string text;
  };

  /// In the order of the calls.
  std::vector<Print> prints{};
  /// There was no room for the later ones.
  bool is_cut_short = false;
};

}  // namespace cuglow
