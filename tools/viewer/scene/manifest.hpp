#pragma once

#include <cuglow/detail/live_layout.hpp>
#include <cuglow/diagnostic.hpp>
#include <cuglow/ptx/module.hpp>

#include <optional>
#include <string>
#include <vector>

namespace cuglow::viewer {

template <class Record>
struct Named {
  std::string name;
  Record record;
};

struct PassDeclaration {
  std::string name;
  /// Without its addresses, which the names below stand for.
  layout::Pass record{};
  /// A buffer, or `picture_variable`. Empty when the record gives the size.
  std::string over{};
  std::vector<std::string> swaps{};
  /// It is render(pixels, width, height, time), which needs no header.
  bool is_plain = false;
};

inline constexpr const char* picture_variable = "cuglow::picture";

/// A feedback buffer counts as two.
inline constexpr std::uint32_t max_buffers = 128;

/// What a scene declares, in the order of its source. A plain `render` kernel is the last pass.
struct Manifest {
  std::vector<Named<layout::Parameter>> parameters;
  std::vector<Named<layout::Buffer>> buffers;
  std::vector<PassDeclaration> passes;
  std::optional<layout::Orbit> orbit;
  /// Why the viewer cannot run it; empty if it can.
  std::vector<Diagnostic> errors;
};

/// Any thread may call it.
Manifest read_manifest(const ptx::Module& module);

}  // namespace cuglow::viewer
