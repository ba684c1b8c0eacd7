#pragma once

#include <cuglow/compiler.hpp>
#include <cuglow/ptx/reflection.hpp>

#include <memory>
#include <stop_token>
#include <vector>

namespace cuglow {

struct Reflected {
  /// Null when the compile failed or was cancelled.
  std::shared_ptr<const ptx::Reflection> types;
  /// Why it failed.
  std::vector<Diagnostic> diagnostics;
  /// As in a Compilation.
  std::vector<InputFile> inputs;
};

/// Finds the C++ types of a source's kernel parameters and variables, with no GPU. It compiles a debug build
/// and reads its DWARF, which takes about as long as compiling a draft, and is cached. Like a Compiler, it
/// holds one program's precompiled headers, and any thread may call it.
class Reflector {
 public:
  Reflector();

  /// Give it the options of the real build. A source that is PTX has types only if it is a debug build.
  [[nodiscard]] Reflected reflect(const Source& source, const CompileOptions& options = {},
                                  const std::stop_token& stop = {});

  /// As Compiler::warm_up.
  void warm_up(const Source& source, const CompileOptions& options = {}, const std::stop_token& stop = {});

 private:
  /// NVRTC cannot share a precompiled header between debug builds and others.
  std::shared_ptr<compiler::ProgramCompiler> compiler_;
};

}  // namespace cuglow
