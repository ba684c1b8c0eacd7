#pragma once

#include <cuglow/compiler.hpp>

#include <span>
#include <string>
#include <vector>

#include "nvrtc_call.hpp"
#include "snapshot.hpp"
#include "tier.hpp"

namespace cuglow::compiler {

/// NVRTC's option for drafts, which its level follows.
inline constexpr std::string_view draft_option = "--Ofast-compile=";

/// One compile's source, options and headers, held by value from the moment that it starts.
class Request {
 public:
  /// Reads the headers. `text` is the source's.
  Request(const Source& source, std::string text, SettledOptions options, Tier tier,
          std::shared_ptr<FileStore> files);
  Request(const Request&) = delete;
  Request& operator=(const Request&) = delete;

  [[nodiscard]] Snapshot& snapshot() { return snapshot_; }
  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] bool use_cache() const { return options_.use_cache; }
  /// Full when NVRTC has no drafts.
  [[nodiscard]] Tier tier() const { return tier_; }

  /// Whether one of `words` is in the user's files, defines, options or name expressions.
  [[nodiscard]] bool mentions_any(std::span<const std::string_view> words) const;

  /// Whether it has a launch, or an #include that leads nowhere, though perhaps in a skipped branch.
  [[nodiscard]] bool looks_mixed() const;

  /// The compile without any shortcut.
  [[nodiscard]] NvrtcCall call() const;
  /// Of everything that can change the result, but for the tier.
  [[nodiscard]] ContentHash hash() const;

 private:
  [[nodiscard]] std::vector<std::string> parsing_options() const;

  SettledOptions options_;
  Tier tier_;
  std::string source_path_;
  Snapshot snapshot_;
};

}  // namespace cuglow::compiler
