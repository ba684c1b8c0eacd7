#pragma once

#include <cuglow/detail/live_layout.hpp>
#include <cuglow/diagnostic.hpp>
#include <cuglow/ptx/module.hpp>

#include <optional>
#include <string>
#include <vector>

namespace cuglow::detail::scene {

template <class Record>
struct Named {
  std::string name;
  Record record;
};

struct PassDeclaration {
  std::string name;
  /// Without its addresses, which the names below stand for.
  layout::Pass record{};
  /// A buffer, a host resource or `picture_variable`. Empty when the record gives the size.
  std::string over{};
  std::vector<std::string> swaps{};
  /// It is render(pixels, width, height, time), which needs no header.
  bool is_plain = false;
};

inline constexpr const char* picture_variable = "cuglow::picture";

/// A feedback buffer counts as two, and each of the host's arrays and images as one.
inline constexpr std::uint32_t max_buffers = 128;
inline constexpr std::uint32_t max_named_inputs = 32;

/// What a scene declares, in the order of its source. A plain `render` kernel is the last pass.
struct Manifest {
  std::vector<Named<layout::Parameter>> parameters;
  std::vector<Named<layout::Buffer>> buffers;
  std::vector<Named<layout::HostResource>> host_resources;
  std::vector<Named<layout::NamedInput>> inputs;
  std::vector<PassDeclaration> passes;
  std::optional<layout::Orbit> orbit;
  /// Why it cannot run; empty if it can.
  std::vector<Diagnostic> errors;
};

inline bool is_memory(const layout::HostResource& resource) {
  return resource.kind == layout::HostResource::array || resource.kind == layout::HostResource::image;
}

/// Any thread may call it.
Manifest read_manifest(const ptx::Module& module);

}  // namespace cuglow::detail::scene
