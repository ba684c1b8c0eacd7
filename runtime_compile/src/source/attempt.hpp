#pragma once

#include <optional>

#include "source/device_code.hpp"

namespace cuglow::source {

/// A source, preprocessed and read. It never changes, so any number of compiles may share it.
struct ReadSource {
  /// Throws Refusal.
  ReadSource(std::unique_ptr<Unit> preprocessed, const File* main);

  std::unique_ptr<Unit> unit;
  Tree tree;
  /// It has something that NVRTC is sure to refuse: a host's header, a launch or a __host__ function.
  bool has_host_code;
};

/// The device code of a source under one set of decisions, and the way back from NVRTC's messages about it.
class Attempt {
 public:
  /// `read` must outlive it. `appendix` is as in SelectionInput. A linked file must give its
  /// functions the same symbols as a file with no host code does, so its int64_t stays libcu++'s.
  Attempt(const ReadSource& read, const Decisions& decisions, TokenSpan appendix, bool is_linked = false);
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  /// The tokens that a message points at: the one at its column if it gives one, or else all on its line.
  [[nodiscard]] std::vector<WrittenToken> tokens_at(const Diagnostic& message) const;
  /// Null unless the message is about a twin.
  [[nodiscard]] const TwinLine* twin_line_at(const Diagnostic& message) const;
  /// Null for a file that NVRTC read by itself.
  [[nodiscard]] const File* file_named(std::string_view name) const;
  /// The message with the user's own file, column and source line.
  [[nodiscard]] Diagnostic placed(Diagnostic message) const;

  const ReadSource& source;
  const Tree& tree = source.tree;
  const Twins twins;
  const Selection selection;
  const DeviceCode code;

 private:
  /// Made on first use, since most compiles have no messages.
  mutable std::map<std::pair<const File*, std::uint32_t>, std::vector<WrittenToken>> by_line_;
};

}  // namespace cuglow::source
