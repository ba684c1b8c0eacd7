// What a Program does with the guard's verdicts.
#include <fmt/core.h>

#include <utility>

#include "compiler/snapshot.hpp"
#include "compiler/system.hpp"
#include "compiler/text.hpp"
#include "live/program.hpp"

namespace cuglow::detail {
namespace {

bool is_short_draft(const Build& build) {
  return build.info.optimization == Optimization::draft && build.guard->ran_short();
}

/// Empty if the file has changed since it was compiled.
std::string compiled_text(const Origin& origin, const std::filesystem::path& file) {
  for (const InputFile& input : origin.inputs) {
    if (input.path.lexically_normal() != file) continue;
    std::string bytes = compiler::read_file(input.path).bytes;
    if (input.hash == ContentHash::of(bytes)) return bytes;
  }
  return {};
}

/// Line information has full paths, and diagnostics name the source as the host did.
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

}  // namespace

std::optional<Reload> Program::verdict() {
  if (!rules_) return std::nullopt;
  while (std::unique_ptr<Build> needless = earlier_.take_needless()) builder_.retire(std::move(needless));
  if (std::unique_ptr<Build> stopped = earlier_.take_stopped()) {
    Reload report = report_on(*stopped);
    if (is_short_draft(*stopped)) {
      report.outcome = Reload::Outcome::interrupted;
      report.diagnostics.front().severity = Severity::note;
    } else if (running() && running_->origin.edit == stopped->origin.edit) {
      recover(report);
    }
    builder_.retire(std::move(stopped));
    return report;
  }
  if (!running() || !running_->guard->has_stopped()) return std::nullopt;
  if (is_short_draft(*running_) && !builder_.is_idle()) return std::nullopt;
  Reload report = report_on(*running_);
  recover(report);
  return report;
}

Reload Program::report_on(const Build& stopped) const {
  std::vector<ptx::NamedRange> names = rules_->declared();
  for (ptx::NamedRange& range : names) range.name = fmt::format("'{}'", range.name);
  for (const auto& other : rules_->other_memory())
    names.push_back(
        {fmt::format("the allocation at {:#x}", other.address()), {other.address(), other.size()}});
  for (const auto& [name, variable] : stopped.variables)
    names.push_back(
        {fmt::format("variable '{}'", name), {variable.memory.address(), variable.memory.size()}});
  return {.outcome = Reload::Outcome::faulted,
          .source = source_.name(),
          .diagnostics = {diagnostic_for(
              stopped.origin, stopped.guard->explain(std::move(names), rules_->is_all_declared()))},
          .running = running() != nullptr,
          .recovery = Reload::Recovery::superseded};
}

void Program::recover(Reload& report) {
  faulty_ = running_->origin.edit;
  // Should going back fail, nothing more is launched.
  is_paused_ = true;
  builder_.set_running(nullptr);
  for (Binding* binding : bindings_) binding->kernel = nullptr;
  report.recovery = Reload::Recovery::paused;
  report.running = false;

  std::unique_ptr<Build> fallback = earlier_.take_fallback(faulty_);
  if (!fallback) return;
  std::vector<const LoadedKernel*> kernels;
  for (const Binding* binding : bindings_) {
    const auto resolved = binding->resolve(*fallback);
    const auto* const kernel = std::get_if<const LoadedKernel*>(&resolved);
    kernels.push_back(kernel ? *kernel : nullptr);
  }
  report.variables = swap_in(fallback, kernels);
  report.rolled_back_ranges = running_->saved_ranges.go_back();
  report.recovery = Reload::Recovery::went_back;
  report.running = true;
  report.optimization = running_->info.optimization;
}

}  // namespace cuglow::detail
