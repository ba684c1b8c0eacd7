#pragma once

// An edit to a mixed file's host code leaves the running build in place. This tells such an edit from others,
// and where the running build's lines have moved to.

#include <set>

#include "live/stages.hpp"
#include "source/fingerprint.hpp"

namespace cuglow::detail {

/// One version of a program that has host code in its files.
struct MixedVersion {
  Fingerprint fingerprint;
  CompileOptions options;
  int max_registers = 0;
  Probes probes{};
  /// Their symbols. Empty if it has not been compiled.
  std::set<std::string> kernels{};

  /// Whether this is an edit of `before` that changes no device code. Building the very same text again is
  /// not, since the host has then asked for a reload.
  [[nodiscard]] bool is_host_edit_of(const MixedVersion& before) const;
};

/// Where a line of device code in `before` stands in `after`, which differs from it in host code alone.
int moved_line(const MixedVersion& before, const MixedVersion& after, const std::string& file, int line);

}  // namespace cuglow::detail
