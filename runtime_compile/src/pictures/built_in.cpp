#include "built_in.hpp"

#include <cuglow/assembler.hpp>
#include <cuglow/compiler.hpp>
#include <cuglow/error.hpp>
#include <picture_kernels.hpp>

namespace cuglow::pictures {
namespace {

[[noreturn]] void throw_broken_toolkit(const std::vector<Diagnostic>& diagnostics) {
  std::string cause = "cuglow's own kernels did not build";
  for (const Diagnostic& diagnostic : diagnostics) cause += "; " + to_string(diagnostic);
  throw Error{ErrorCode::no_compiler, "compiling", cause, "Run `cuglow doctor` to check the CUDA toolkit"};
}

}  // namespace

Module load_built_in(const ContextRef& context, std::string_view name) {
  const int capability = context.device().compute_capability();
  CompileOptions options{.arch = arch_for_device(capability / 10, capability % 10)};
  for (const auto& [path, text] : embedded::picture_kernels) options.headers.emplace(path, text);
  const std::string file{name};
  const Compilation compiled =
      Compiler{}.compile(Source::memory("cuglow-" + file, options.headers.at(file)), options);
  if (!compiled) throw_broken_toolkit(compiled.diagnostics);
  if (chosen_device() == DeviceKind::cpu) return {context, compiled.ptx.c_str()};

  const ContextScope scope{context};
  const Assembly assembled = assemble(compiled.ptx, {.arch = "sm_" + std::to_string(capability)});
  if (!assembled) throw_broken_toolkit(assembled.diagnostics);
  return {context, assembled.cubin.data()};
}

}  // namespace cuglow::pictures
