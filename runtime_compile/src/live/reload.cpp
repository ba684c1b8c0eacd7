#include <cuglow/reload.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace cuglow {
namespace {

std::string summary(const Reload& reload) {
  if (reload.outcome == Reload::Outcome::unchanged) return "no device code changed, so nothing was swapped";
  if (!reload.swapped()) return reload.running ? "the last good build keeps running" : "nothing is running";
  const ReloadTimes& times = reload.times;
  if (reload.draft == DraftKind::numbers)
    return fmt::format("draft with the new numbers in {:.0f} ms, with no compile", times.total.count());
  const bool is_draft = reload.optimization == Optimization::draft;
  const char* const what = reload.replaces_draft ? (is_draft ? "faster draft loaded" : "optimised")
                                                 : (is_draft ? "draft loaded" : "loaded");
  if (reload.from_cache) return fmt::format("{} in {:.0f} ms, from the cache", what, times.total.count());
  return fmt::format("{} in {:.0f} ms (compile {:.0f}, assemble {:.0f}, load {:.0f})", what,
                     times.total.count(), times.compile.count(), times.assemble.count(), times.load.count());
}

std::string fault_line(const Reload& reload) {
  const Diagnostic& fault = reload.diagnostics.front();
  const char* const recovery = reload.recovery == Reload::Recovery::went_back ? "back on the previous build"
                               : reload.recovery == Reload::Recovery::paused  ? "paused until the next build"
                                                                             : "a newer build has taken over";
  const std::string place = fault.line > 0 ? fmt::format("{}:{}", fault.file, fault.line) : fault.file;
  const bool rolled_back =
      !reload.rolled_back_ranges.empty() ||
      std::ranges::count(reload.variables, VariableFate::Reason::rolled_back, &VariableFate::reason) > 0;
  return fmt::format("{}: {}; {}{}", place, fault.message, recovery,
                     rolled_back ? " and the state that it left" : "");
}

std::string graph_requests(const Reload& reload) {
  std::string text;
  for (const std::string& reason : reload.graphs_to_capture) text += "; capture a graph again, as " + reason;
  return text;
}

}  // namespace

const char* to_string(VariableFate::Reason reason) noexcept {
  switch (reason) {
    case VariableFate::Reason::kept: return "it kept its value";
    case VariableFate::Reason::added: return "it is new";
    case VariableFate::Reason::type_changed: return "its type changed";
    case VariableFate::Reason::size_changed: return "its size changed";
    case VariableFate::Reason::initialiser_changed: return "its initialiser changed";
    case VariableFate::Reason::holds_addresses: return "it is initialised with addresses";
    case VariableFate::Reason::rolled_back: return "it is as it was before the faulty build";
  }
  return "";
}

std::string to_string(const Reload& reload) {
  if (reload.faulted() && !reload.diagnostics.empty()) return fault_line(reload) + graph_requests(reload);
  if (reload.outcome == Reload::Outcome::found_nan && !reload.diagnostics.empty())
    return to_string_with_source(reload.diagnostics.front());
  if (reload.outcome == Reload::Outcome::interrupted)
    return reload.source + ": the draft ran out of time or stack, and a newer build has taken over";

  std::string text;
  const std::size_t shown = reload.replaces_draft
                                ? std::min(reload.new_diagnostics, reload.diagnostics.size())
                                : reload.diagnostics.size();
  for (const Diagnostic& diagnostic : std::span{reload.diagnostics}.last(shown))
    text += to_string_with_source(diagnostic) + '\n';
  text += reload.source + ": " + summary(reload) + graph_requests(reload);
  if (reload.host_code_changed) text += "; the edit to host code takes effect when the host is rebuilt";
  if (reload.replaces_draft) return text;
  for (const auto& [name, reason] : reload.variables) {
    if (reason == VariableFate::Reason::kept || reason == VariableFate::Reason::added) continue;
    text += fmt::format("; '{}' starts afresh, as {}", name, to_string(reason));
  }
  return text;
}

}  // namespace cuglow
