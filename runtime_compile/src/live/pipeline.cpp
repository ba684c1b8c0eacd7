#include "live/pipeline.hpp"

#include <fmt/core.h>
#include <cuglow/error.hpp>

#include <algorithm>
#include <utility>

#include "live/placeable.hpp"

namespace cuglow::detail {
namespace {

// With no more than this, a block of any size fits, so a draft takes every launch that its successor does.
constexpr int draft_registers = 64;

int register_limit(const Recipe& recipe, Optimization optimization) {
  if (optimization == Optimization::full) return recipe.max_registers;
  return recipe.max_registers > 0 ? std::min(recipe.max_registers, draft_registers) : draft_registers;
}

Result failure(const Job& job, std::vector<Diagnostic> diagnostics) {
  return {nullptr, {.source = job.recipe.source.name(), .diagnostics = std::move(diagnostics)}};
}

void append(std::vector<Diagnostic>& to, const std::vector<Diagnostic>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace

std::string ptx_name(const Source& source) {
  return source.is_ptx() ? source.name() : source.name() + " (PTX)";
}

Pipeline::Pipeline(const ContextRef& context, const LiveOptions& options)
    : context_(context),
      arch_(fmt::format("sm_{}", context.device().compute_capability())),
      drafts_(options.drafts),
      guards_(options.guard),
      placeable_(options.placeable_variables),
      check_(options.check),
      type_finder_(options.changed_layout) {}

void Pipeline::run(const Job& job, const Listener& listener) try {
  const Source& source = job.recipe.source;
  const CompileOptions& options = job.recipe.options;
  std::vector<InputFile> inputs;
  if (auto cached = compiler_.find_cached(source, options, &inputs)) {
    attempt(job, Step::only, std::move(*cached), type_finder_.start(source, options, false, job.stop),
            listener);
    return;
  }
  // The files are watched from now on, so that a save can overtake a compile that would never end.
  listener.inputs_known(std::move(inputs));
  using Plan = DraftPolicy::Plan;
  const bool can_draft = drafts_ && !source.is_ptx() && compiler_info().supports_drafts;
  const Plan plan = can_draft ? draft_policy_.plan() : Plan::no_draft;
  const TypeFinder::Search types = type_finder_.start(source, options, plan == Plan::whole_draft, job.stop);
  Compilation compiled = compile(job, plan == Plan::whole_draft ? Optimization::draft : Optimization::full);
  if (plan != Plan::no_draft && attempt(job, Step::draft, compiled, types, listener) == Next::stop) return;
  if (plan == Plan::whole_draft) compiled = compile(job, Optimization::full);
  // The draft's report has counted them.
  if (plan == Plan::draft_assembly) compiled.times = {};
  attempt(job, plan == Plan::no_draft ? Step::only : Step::after_draft, std::move(compiled), types, listener);
} catch (const ptx::ParseError& error) {
  listener.finished(failure(job, {{.file = ptx_name(job.recipe.source),
                                   .line = static_cast<int>(error.position().line),
                                   .column = static_cast<int>(error.position().column),
                                   .message = error.cause()}}));
} catch (const std::exception& error) {
  listener.finished(failure(job, {{.file = job.recipe.source.name(), .message = error.what()}}));
}

void Pipeline::warm_up(const Job& job) noexcept {
  try {
    compiler_.warm_up(job.recipe.source, job.recipe.options, job.stop);
    type_finder_.warm_up(job.recipe.source, job.recipe.options, job.stop);
  } catch (const std::exception&) {
    return;  // The next build meets the same failure, and reports it.
  }
}

Compilation Pipeline::compile(const Job& job, Optimization optimization) {
  Compilation compiled = compiler_.compile(job.recipe.source, job.recipe.options, optimization, job.stop);
  if (compiled && !compiled.from_cache) draft_policy_.compiled(optimization, compiled.times.compile);
  return compiled;
}

Pipeline::Next Pipeline::attempt(const Job& job, Step step, Compilation compiled,
                                 const TypeFinder::Search& types, const Listener& listener) {
  const Optimization optimization = step == Step::draft ? Optimization::draft : Optimization::full;
  if (job.stop.stop_requested()) return Next::stop;
  listener.inputs_known(compiled.inputs);
  std::vector<Diagnostic> diagnostics = std::move(compiled.diagnostics);
  const auto fail = [&] {
    listener.finished(failure(job, std::move(diagnostics)));
    return Next::stop;
  };
  if (!compiled) return fail();

  ptx::Module ptx = without_idle_constants(ptx::parse(std::move(compiled.ptx)));
  if (check_) append(diagnostics, check_(ptx));
  if (has_errors(diagnostics)) return fail();

  if (placeable_) ptx = without_constant_memory(std::move(ptx));
  const auto guard_start = Clock::now();
  std::optional<ptx::GuardedModule> guarded;
  if (guards_)
    guarded =
        ptx::guard(ptx, {.max_ranges = guards_->max_ranges, .compact = optimization == Optimization::draft});
  std::string text = guarded ? std::exchange(guarded->text, {}) : std::string{ptx.text()};
  if (placeable_ && !ptx.variables.empty()) text = with_address_slots(ptx::parse(std::move(text)));
  const Milliseconds guard_time = Clock::now() - guard_start;
  const Assembly assembly = assemble(job, optimization, text);
  if (job.stop.stop_requested()) return Next::stop;
  // Unoptimised code can exceed a limit that optimised code keeps.
  if (!assembly && optimization == Optimization::draft) return Next::optimise;
  append(diagnostics, assembly.diagnostics);
  if (!assembly) return fail();
  const auto assembled_at = Clock::now();
  BuildInfo info{std::move(ptx), assembly.functions, optimization};
  info.types = types.result(compiled.inputs, diagnostics);
  if (job.stop.stop_requested()) return Next::stop;
  const auto load_start = Clock::now();
  const Milliseconds wait_for_types = load_start - assembled_at;
  if (!assembly.from_cache) draft_policy_.assembled(optimization, assembly.time + wait_for_types);

  auto build = std::make_unique<Build>(
      context_, Origin{job.edit, job.recipe.source, std::move(compiled.inputs)}, std::move(info), assembly,
      std::move(compiled.lowered_names), std::move(guarded));
  const auto now = Clock::now();
  if (step == Step::after_draft) draft_policy_.draft_held_up_loading(now - load_start);
  listener.finished({std::move(build),
                     {.source = job.recipe.source.name(),
                      .diagnostics = std::move(diagnostics),
                      .optimization = optimization,
                      .from_cache = compiled.from_cache && assembly.from_cache,
                      .times = {compiled.times.total() + wait_for_types, guard_time + assembly.time,
                                now - load_start, now - job.requested}}});
  return Next::optimise;
}

Assembly Pipeline::assemble(const Job& job, Optimization optimization, const std::string& ptx) const {
  // Code for sm_90a and its kin assembles only for that very name.
  const std::string& compiled_for = job.recipe.options.arch;
  // For the driver's assembler, where there is no other.
  const ContextScope scope{context_};
  return cuglow::assemble(ptx,
                          {.arch = compiled_for.starts_with(arch_) ? compiled_for : arch_,
                           .optimization = optimization,
                           .name = ptx_name(job.recipe.source) + (guards_ ? ", guarded" : ""),
                           .max_registers = register_limit(job.recipe, optimization),
                           .use_cache = job.recipe.options.use_cache},
                          job.stop);
}

}  // namespace cuglow::detail
