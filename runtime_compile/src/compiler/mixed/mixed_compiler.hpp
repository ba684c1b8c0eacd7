#pragma once

// A scanned file with host code in it in, PTX out. Its device code is taken out and compiled. Where NVRTC
// refuses something that no kernel needs, that is given up and the rest is compiled again. What was learnt is
// kept for the next edit, and in the cache for the next process, so one run of NVRTC is the rule.

#include "compiler/mixed/scanner.hpp"
#include "compiler/plain_compiler.hpp"

namespace cuglow::compiler {

/// Keep one for each file. Any thread.
class MixedCompiler {
 public:
  /// Whether the last compile of this file that succeeded, in any process, had to take host code out.
  bool was_needed(const Task& task);
  /// The file has compiled as it is.
  void forget(const Task& task);

  /// `scan` has a source. The result lists no inputs.
  Compiled compile(const Task& task, const Scan& scan);

 private:
  /// Goes on until NVRTC succeeds, or nothing more can be learnt from it.
  Compiled settle(const Task& task, const Scan& scan, source::Decisions& decisions, bool& blames_setback);
  Compilation run(const Task& task, const source::DeviceCode& code, std::vector<std::string> name_expressions,
                  bool is_doubtful);
  void remember(const Task& task, std::optional<source::Decisions> decisions);

  PlainCompiler generated_;
  std::mutex mutex_;
  bool has_asked_cache_ = false;
  std::optional<source::Decisions> decisions_;
};

}  // namespace cuglow::compiler
