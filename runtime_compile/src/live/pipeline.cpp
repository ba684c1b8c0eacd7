#include "live/pipeline.hpp"

#include <fmt/core.h>
#include <cuglow/error.hpp>

#include <utility>

#include "compiler/ptx_symbols.hpp"
#include "live/fault_diagnostic.hpp"

namespace cuglow::detail {
namespace {

using compiler::Compiled;
using compiler::Effort;

Result failure(const Job& job, std::vector<Diagnostic> diagnostics) {
  return {nullptr, {.source = job.recipe.source.name(), .diagnostics = std::move(diagnostics)}};
}

void append(std::vector<Diagnostic>& to, const std::vector<Diagnostic>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

std::shared_ptr<MixedVersion> version_of(const Job& job, const Compiled& compiled) {
  if (!compiled.fingerprint) return nullptr;
  auto version = std::make_shared<MixedVersion>(
      MixedVersion{*compiled.fingerprint, job.recipe.options, job.recipe.max_registers});
  for (const std::string_view symbol : compiler::kernel_symbols(compiled.ptx))
    version->kernels.emplace(symbol);
  return version;
}

/// The CPU device refuses at load what an assembler would have. Null if `error` is about anything else.
const CpuReport* refusal_of_code(const Error& error) {
  const CpuDriver* const cpu = cpu_driver();
  return cpu && error.call() == driver().cuModuleLoadData.name ? cpu->last_report() : nullptr;
}

/// Empty if the edit needs a build.
std::optional<Result> as_host_edit(const Job& job, const Compiled& compiled) {
  const auto edited = job.running && !has_errors(compiled.diagnostics) ? version_of(job, compiled) : nullptr;
  if (!edited || !edited->is_host_edit_of(*job.running)) return std::nullopt;
  edited->kernels = job.running->kernels;
  return Result{nullptr,
                {.outcome = Reload::Outcome::unchanged,
                 .source = job.recipe.source.name(),
                 .running = true,
                 .times = {.compile = compiled.times.total(), .total = Clock::now() - job.requested}},
                HostEdit{job.running, edited, compiled.inputs}};
}

}  // namespace

Pipeline::Pipeline(const ContextRef& context, const LiveOptions& options)
    : context_(context),
      arch_(fmt::format("sm_{}", context.device().compute_capability())),
      // The CPU device has no assembler's time to save, and runs unoptimised code several times more slowly.
      drafts_(options.drafts && chosen_device() == DeviceKind::gpu),
      guard_budget_(options.guard ? checked_budget(options.guard->time_budget) : std::chrono::nanoseconds{}),
      rewrites_{options.guard, options.placeable_variables},
      check_(options.check),
      type_finder_(options.changed_layout) {}

void Pipeline::run(const Job& job, const Listener& listener) try {
  const Source snapshot = job.recipe.source.frozen();
  const CompileOptions& options = job.recipe.options;
  // Returns whether the edit can go on to another build.
  const auto report = [&](std::optional<Result> result) {
    const bool goes_on = !job.stop.stop_requested() && (!result || result->build);
    if (result) listener.finished(std::move(*result));
    return goes_on;
  };
  // The files are watched from the first reading on, so that a save can overtake a compile that never ends.
  const auto needs_build = [&](const Compiled& compiled) {
    if (job.stop.stop_requested()) return false;
    listener.inputs_known(compiled.inputs);
    return report(as_host_edit(job, compiled));
  };

  Compiled compiled = compiler_.compile(snapshot, options, Optimization::full, Effort::look_up, job.stop);
  if (!needs_build(compiled)) return;
  using Plan = DraftPolicy::Plan;
  const bool can_draft =
      !compiled.from_cache && drafts_ && !snapshot.is_ptx() && compiler_info().supports_drafts;
  const Plan plan = can_draft ? draft_policy_.plan() : Plan::no_draft;
  const TypeFinder::Search types = type_finder_.start(snapshot, options, plan == Plan::whole_draft, job.stop);
  if (!compiled.from_cache) {
    compiled = compile(job, snapshot, plan == Plan::whole_draft ? Optimization::draft : Optimization::full);
    if (!needs_build(compiled)) return;
  }
  if (plan != Plan::no_draft && !report(finish(job, Step::draft, compiled, types))) return;
  if (plan == Plan::whole_draft) compiled = compile(job, snapshot, Optimization::full);
  // The draft already reported these compile times, so they are not counted twice.
  if (plan == Plan::draft_assembly) compiled.times = {};
  report(finish(job, plan == Plan::no_draft ? Step::only : Step::after_draft, std::move(compiled), types));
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
    compiler_.compile(job.recipe.source, job.recipe.options, Optimization::draft, Effort::warm_up, job.stop);
    type_finder_.warm_up(job.recipe.source, job.recipe.options, job.stop);
  } catch (const std::exception&) {
    return;  // The next build meets the same failure, and reports it.
  }
}

Compiled Pipeline::compile(const Job& job, const Source& snapshot, Optimization optimization) {
  Compiled compiled =
      compiler_.compile(snapshot, job.recipe.options, optimization, Effort::compile, job.stop);
  if (compiled && !compiled.from_cache) draft_policy_.compiled(optimization, compiled.times.compile);
  return compiled;
}

std::optional<Result> Pipeline::finish(const Job& job, Step step, Compiled compiled,
                                       const TypeFinder::Search& types) {
  const Optimization optimization = step == Step::draft ? Optimization::draft : Optimization::full;
  if (job.stop.stop_requested()) return std::nullopt;
  std::vector<Diagnostic> diagnostics = std::move(compiled.diagnostics);
  if (!compiled) return failure(job, std::move(diagnostics));
  const std::shared_ptr<const MixedVersion> version = version_of(job, compiled);

  ptx::Module module = read_ptx(std::move(compiled.ptx));
  if (check_) append(diagnostics, check_(module));
  if (has_errors(diagnostics)) return failure(job, std::move(diagnostics));

  const auto rewrite_start = Clock::now();
  RewrittenPtx rewritten = rewrite_ptx(std::move(module), rewrites_, optimization);
  const Milliseconds rewrite_time = Clock::now() - rewrite_start;

  const ContextScope scope{context_};
  const Assembly assembly = assemble_ptx(rewritten, job.recipe, arch_, optimization, job.stop);
  // Unoptimised code can exceed a limit that optimised code keeps.
  if (job.stop.stop_requested() || (!assembly && step == Step::draft)) return std::nullopt;
  append(diagnostics, assembly.diagnostics);
  if (!assembly) return failure(job, std::move(diagnostics));

  const auto assembled_at = Clock::now();
  BuildInfo info{std::move(rewritten.plain), assembly.functions, optimization};
  info.types = types.result(diagnostics);
  if (job.stop.stop_requested()) return std::nullopt;
  const auto load_start = Clock::now();
  const Milliseconds wait_for_types = load_start - assembled_at;
  if (!assembly.from_cache) draft_policy_.assembled(optimization, assembly.time);
  if (step == Step::draft) draft_policy_.draft_waited_for_types(wait_for_types);

  const Origin origin{job.edit, job.recipe.source, std::move(compiled.inputs), version, version};
  std::unique_ptr<Build> build;
  try {
    build = std::make_unique<Build>(context_, origin, std::move(info), assembly,
                                    std::move(compiled.lowered_names), std::move(rewritten.guarded),
                                    guard_budget_);
  } catch (const Error& error) {
    const CpuReport* const refusal = refusal_of_code(error);
    if (!refusal) throw;
    diagnostics.push_back(diagnostic_for(origin, *refusal, rewrites_.guard.has_value()));
    return failure(job, std::move(diagnostics));
  }
  const auto now = Clock::now();
  if (step == Step::after_draft) draft_policy_.draft_held_up_loading(now - load_start);
  return Result{std::move(build),
                {.source = job.recipe.source.name(),
                 .diagnostics = std::move(diagnostics),
                 .optimization = optimization,
                 .from_cache = compiled.from_cache && assembly.from_cache,
                 .times = {compiled.times.total() + wait_for_types, rewrite_time + assembly.time,
                           now - load_start, now - job.requested}}};
}

}  // namespace cuglow::detail
