#pragma once

// A source and the files that are linked with it in, one PTX module out.

#include <map>
#include <mutex>

#include "file_compiler.hpp"

namespace cuglow::compiler {

/// What Compiler does, with what a live program needs besides. Any thread.
class ProgramCompiler {
 public:
  /// `own_arch` is for options that name none.
  explicit ProgramCompiler(std::string own_arch = portable_arch) : own_arch_{std::move(own_arch)} {}

  Compiled compile(const Source& source, const CompileOptions& options, Tier tier, Effort effort,
                   const std::stop_token& stop = {});

  /// The same without linking: one result for the source, and one for each linked file.
  std::vector<Compiled> compile_each(const Source& source, const CompileOptions& options, Tier tier,
                                     Effort effort, const std::stop_token& stop);

  /// The files that compiles of a frozen source read. For any other source, a store that holds nothing yet.
  static std::shared_ptr<FileStore> files_of(const Source& source);

 private:
  struct Part;

  std::vector<Part> compile_parts(const Source& source, const CompileOptions& options, Tier tier,
                                  Effort effort, const std::stop_token& stop);
  FileCompiler& compiler_for(std::size_t index);

  std::string own_arch_;
  std::mutex mutex_;
  /// The source's, and then those of the linked files.
  std::map<std::size_t, FileCompiler> files_;
};

}  // namespace cuglow::compiler
