#pragma once

// NVRTC's own macros decide many an #if, and differ with its version and options. It cannot list them, so it
// is given a source that tests each name in question and writes the answer into the PTX as a comment.

#include "compiler/task.hpp"
#include "source/preprocessor.hpp"

namespace cuglow::compiler {

/// The options under which NVRTC compiles a mixed file's device code, in which the user's macros are already
/// expanded.
SettledOptions options_after_preprocessing(const SettledOptions& options);

class BuiltInMacros {
 public:
  /// Starts with what the cache knows for these options.
  explicit BuiltInMacros(const SettledOptions& options);

  /// Differs for options that may give other answers.
  [[nodiscard]] const ContentHash& key() const { return key_; }
  [[nodiscard]] const source::BuiltIns& answers() const { return answers_; }
  /// #define lines for the few whose values are needed outside conditions, as for pasting into a name.
  [[nodiscard]] std::string definitions() const;
  /// Returns NVRTC's messages if it could not answer, as for a bad option.
  std::optional<std::vector<Diagnostic>> ask(const std::set<std::string>& questions,
                                             const std::stop_token& stop);

 private:
  SettledOptions options_;
  ContentHash key_;
  source::BuiltIns answers_;
};

}  // namespace cuglow::compiler
