#pragma once

#include <cuglow/diagnostic.hpp>

#include <map>
#include <string>
#include <vector>

#include "live/build.hpp"

namespace cuglow::detail {

/// The variables and virtual tables that the host has moved to memory of its own, in every build.
class Placements {
 public:
  /// Moves one in `build`, and remembers it for later builds. The slots are filled on `stream`.
  /// Throws not_found or size_mismatch.
  void add(const StreamRef& stream, Build& build, std::string_view name, DeviceSpan<std::byte> memory);

  /// Why `build` cannot use the host's memory.
  [[nodiscard]] std::vector<Diagnostic> objections_to(const Build& build) const;
  /// Moves all that `build` has. The slots are filled on `stream`.
  void apply(const StreamRef& stream, Build& build) const;

 private:
  struct Placement {
    DeviceSpan<std::byte> memory;
    /// What the memory held when it was placed, if that includes pointers to functions.
    std::vector<std::byte> contents;
  };

  static void apply(const StreamRef& stream, Build& build, const ptx::Variable& variable,
                    const Placement& placement);

  /// By C++ name.
  std::map<std::string, Placement> placements_;
};

}  // namespace cuglow::detail
