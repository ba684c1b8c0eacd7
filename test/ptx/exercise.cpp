#include "exercise.hpp"

#include <cuglow/ptx/diff.hpp>
#include <cuglow/ptx/findings.hpp>
#include <cuglow/ptx/guard.hpp>
#include <cuglow/ptx/initialiser.hpp>
#include <cuglow/ptx/layout.hpp>
#include <cuglow/ptx/print.hpp>
#include <cuglow/ptx/probes.hpp>
#include <cuglow/ptx/source_lines.hpp>

#include <algorithm>
#include <numeric>

namespace cuglow::ptx {
namespace {

void require(bool condition, const char* expectation) {
  if (!condition) throw std::logic_error{expectation};
}

void analyse(const Module& module, const ModuleSummary& all, const FunctionSummary& summary) {
  const Function& function = *summary.function;
  require(std::accumulate(summary.mix.begin(), summary.mix.end(), 0U) == summary.instructions,
          "the mix adds up");
  const auto offsets = parameter_offsets(function, architecture_number(module.target));
  require(std::is_sorted(offsets.begin(), offsets.end()), "offsets rise");
  require(all.footprint(module, summary).functions.front() == &summary, "a footprint starts with its root");
  for (const Finding& finding : find_problems(module, all, summary, StackUse{8, 8, 8}))
    require(!finding.remedy.empty(), "a finding has a remedy");

  std::vector<Origin> origins;
  for (const Statement& statement : function.body) origins.push_back(origin_of(module, statement));
  std::uint32_t listed = 0;
  for (const auto& [line, cost] : cost_by_line(origins)) listed += cost.own;
  require(listed == summary.instructions, "each instruction is listed once");
  for (const Versions<Statement>& line : align_instructions(module, module, {&function, &function}))
    require(line.before == line.after, "a function equals itself");
}

}  // namespace

bool exercise(const std::string& text) {
  std::optional<Module> module;
  std::optional<ModuleSummary> all;
  try {
    module = parse(text);
    all.emplace(*module);
  } catch (const ParseError& error) {
    require(!error.cause().empty(), "an error has a cause");
    require(error.position().line <= std::count(text.begin(), text.end(), '\n') + 1,
            "an error lies in the text");
    return false;
  }
  for (const FunctionSummary& summary : all->functions()) analyse(*module, *all, summary);
  for (const Variable& variable : module->variables) evaluate_initialiser(variable);
  for (const Doubt& doubt : find_doubts(*module))
    require(module->position_of(doubt.piece).line > 0, "a doubt has a place");
  require(parse(print(*module)).kernels().size() == module->kernels().size(), "printing keeps every kernel");
  if (module->address_size == 64 && !module->find_variable("__cuglow_state"))
    require(guard(*module).kernels.size() == module->kernels().size(), "guarding keeps every kernel");
  if (module->address_size == 64 && architecture_number(module->target) >= 70 &&
      !module->find_variable(probe_state_variable)) {
    Rewriter edits{*module};
    add_probes(*module, {true, true, true}, edits);
    require(edits.finish().size() > module->text().size(), "probes add code");
  }
  return true;
}

}  // namespace cuglow::ptx
