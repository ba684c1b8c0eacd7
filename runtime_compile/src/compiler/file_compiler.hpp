#pragma once

// One file in, its PTX out. A file that NVRTC takes as it is, is compiled as it is, so its meaning and its
// speed owe nothing to the code that takes host code out. Only a file that NVRTC refuses is treated as mixed.

#include "mixed/mixed_compiler.hpp"

namespace cuglow::compiler {

/// Keep one for each file. Any thread.
class FileCompiler {
 public:
  /// The result's inputs are the headers only.
  Compiled compile(const Task& task);

  std::shared_ptr<const Scan> scan(const Task& task) { return scanner_.scan(task); }

 private:
  /// Goes on to retry_as_mixed if NVRTC refuses the file for what may be host code.
  Compiled compile_as_it_is(const Task& task, bool was_mixed);
  Compiled retry_as_mixed(const Task& task, const Request& request, Compiled refused);
  Compiled compile_mixed(const Task& task, const Scan& scan);

  PlainCompiler plain_;
  std::atomic<bool> has_been_plain_ = false;
  Scanner scanner_;
  MixedCompiler mixed_;
};

}  // namespace cuglow::compiler
