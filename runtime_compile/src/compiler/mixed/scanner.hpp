#pragma once

// A file and its options in, its preprocessed tokens and declarations out.

#include <mutex>

#include "compiler/mixed/built_ins.hpp"
#include "compiler/mixed/header_search.hpp"
#include "source/attempt.hpp"

namespace cuglow::compiler {

struct Scan {
  /// Null if the source is malformed or past a limit, or after a stop request.
  std::unique_ptr<const source::ReadSource> source;
  /// Why there is no source.
  std::vector<Diagnostic> errors;
  /// It is sure to have host code, which may be known even if it could not be read to its end.
  bool has_host_code = false;
  /// Headers only.
  std::vector<InputFile> inputs;
  /// Of the text of all the user's files.
  std::uint64_t text_hash = 0;
};

/// Keeps one file's lexed headers from edit to edit. Any thread.
class Scanner {
 public:
  /// Tasks with the same files and options share one scan.
  std::shared_ptr<const Scan> scan(const Task& task);

 private:
  std::unique_ptr<source::Unit> preprocess(const Task& task, HeaderSearch& search, Scan& scan);

  std::mutex mutex_;
  InstalledFiles installed_;
  source::PreprocessorMemory memory_;
  std::optional<BuiltInMacros> built_ins_;

  std::shared_ptr<const Scan> last_;
  std::weak_ptr<FileStore> last_files_;
  std::optional<SettledOptions> last_options_;
  std::string last_text_;
};

}  // namespace cuglow::compiler
