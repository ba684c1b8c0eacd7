#include "live/fault_diagnostic.hpp"

#include <utility>

#include "compiler/snapshot.hpp"
#include "compiler/system.hpp"
#include "compiler/text.hpp"
#include "live/stages.hpp"

namespace cuglow::detail {
namespace {

/// Empty if the file has changed since it was compiled.
std::string compiled_text(const Origin& origin, const std::filesystem::path& file) {
  for (const InputFile& input : origin.inputs) {
    if (input.path.lexically_normal() != file) continue;
    std::string bytes = compiler::read_file(input.path).bytes;
    if (input.hash == ContentHash::of(bytes)) return bytes;
  }
  return {};
}

}  // namespace

// Line information has full paths, and diagnostics name the source as the host did.
Diagnostic diagnostic_for(const Origin& origin, ptx::Fault fault) {
  const Source& source = origin.source;
  if (origin.latest != origin.compiled)
    fault.place.line = moved_line(*origin.compiled, *origin.latest, fault.place.file, fault.place.line);
  const auto file = fault.place.file.empty() && source.is_ptx()
                        ? source.path().lexically_normal()
                        : std::filesystem::path{fault.place.file}.lexically_normal();
  const bool is_source = file == source.path().lexically_normal();
  const std::string text =
      compiler::as_source_text(is_source && source.text() ? *source.text() : compiled_text(origin, file));
  return {.file = is_source      ? source.name()
                  : file.empty() ? ptx_name(source)
                                 : std::move(fault.place.file),
          .line = fault.place.line,
          .message = std::move(fault.message),
          .source_line = std::string{compiler::line_of(text, fault.place.line)}};
}

Diagnostic diagnostic_for(const Origin& origin, const CpuReport& report, bool is_guarded) {
  // Without line information, the device knows only the lines of the PTX that it was given.
  if (*report.file == '\0' && is_guarded)
    return {.file = ptx_name(origin.source) + ", guarded", .line = report.line, .message = report.message};
  ptx::Fault fault;
  fault.message = report.message;
  fault.place.file = report.file;
  fault.place.line = report.line;
  return diagnostic_for(origin, std::move(fault));
}

}  // namespace cuglow::detail
