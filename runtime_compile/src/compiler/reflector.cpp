#include <cuglow/reflector.hpp>

#include <utility>

namespace cuglow {
namespace {

CompileOptions as_debug_build(CompileOptions options) {
  options.line_info = false;
  options.extra_options.emplace_back("--device-debug");
  return options;
}

}  // namespace

Reflected Reflector::reflect(const Source& source, const CompileOptions& options,
                             const std::stop_token& stop) {
  Compilation debug = compiler_.compile(source, as_debug_build(options), Optimization::full, stop);
  if (!debug) return {nullptr, std::move(debug.diagnostics), std::move(debug.inputs)};
  try {
    auto types = std::make_shared<const ptx::Reflection>(ptx::reflect(ptx::parse(std::move(debug.ptx))));
    return {std::move(types), {}, std::move(debug.inputs)};
  } catch (const ptx::ParseError& error) {
    return {nullptr, {{.file = source.name(), .message = error.cause()}}, std::move(debug.inputs)};
  }
}

void Reflector::warm_up(const Source& source, const CompileOptions& options, const std::stop_token& stop) {
  compiler_.warm_up(source, as_debug_build(options), stop);
}

}  // namespace cuglow
