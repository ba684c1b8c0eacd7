#include "live/program.hpp"

#include <cuglow/error.hpp>
#include <watch_header.hpp>

#include <algorithm>
#include <iterator>
#include <utility>

#include "compiler/toolkit.hpp"
#include "live/layout_check.hpp"

namespace cuglow::detail {
namespace {

Recipe first_recipe(const ContextRef& context, Source source, LiveOptions& live) {
  CompileOptions options = std::move(live.compile);
  // For the reports of the guard and of the CPU device.
  options.line_info |= live.guard.has_value() || chosen_device() == DeviceKind::cpu;
  // Checks the context, and that there is a compiler, while there is a caller to throw at.
  const ContextScope scope{context};
  if (options.arch.empty()) {
    const int capability = context.device().compute_capability();
    options.arch = arch_for_device(capability / 10, capability % 10);
  }
  // This also keeps the builder's thread from loading a library of the toolkit, which it could be doing just
  // as the host exits.
  if (compiler::find_nvrtc()) compiler::require_driver_for(compiler_info());
  options.headers.emplace(embedded::watch_header[0]);
  return {.source = std::move(source), .options = std::move(options), .probes = live.probes};
}

}  // namespace

Binding::Binding(Program& owner, std::string kernel_name, std::span<const ParameterType> types, Need how)
    : program(&owner), name(std::move(kernel_name)), signature(types.begin(), types.end()), need(how) {}

Binding::~Binding() {
  if (program) program->unbind(*this);
}

Program::Program(const ContextRef& context, Source source, LiveOptions options)
    : context_(context),
      source_(std::move(source)),
      has_placeable_variables_(options.placeable_variables),
      changed_layout_(options.changed_layout),
      builder_(context, first_recipe(context, source_, options), options),
      order_(context) {
  if (builder_.pipeline().compiles_drafts()) frame_timer_.emplace(context);
  if (!options.guard) return;
  rules_ = std::make_shared<LaunchRules>(order_.begin_swap(), *options.guard);
  order_.end_swap();
  if (options.guard->rolls_back_variables) rollback_.emplace();
}

Program::~Program() {
  for (FollowedGraph* graph : graphs_) graph->lose_program();
  for (Binding* binding : bindings_) {
    binding->program = nullptr;
    binding->kernel = nullptr;
  }
}

const Build* Program::started() {
  if (!started_) catch_up();
  return running_.get();
}

bool Program::would_swap_during_capture() {
  return (builder_.has_built() || (running() && running_->has_stopped())) && order_.is_any_user_captured();
}

std::optional<Reload> Program::poll() {
  // That would spoil the capture, so the news waits for the next poll.
  if (would_swap_during_capture()) return std::nullopt;
  expect_replays();
  if (const auto frame = frame_timer_ ? frame_timer_->next_frame() : std::nullopt)
    builder_.pipeline().draft_policy().ran(frame->edit, frame->draft, frame->time);
  if (auto report = verdict()) return report;
  if (!news_.empty()) {
    Reload oldest = std::move(news_.front());
    news_.pop_front();
    // A verdict may have overtaken it.
    oldest.running = oldest.running && running() != nullptr;
    return oldest;
  }
  while (auto result = builder_.take()) {
    if (auto report = apply(std::move(*result))) return report;
  }
  return std::nullopt;
}

std::optional<Reload> Program::wait() {
  // Applying a result can itself ask for another build.
  do {
    builder_.wait_until_done();
    if (would_swap_during_capture()) {
      throw Error{ErrorCode::invalid_argument, "LiveProgram::wait",
                  "a stream that the program has used is being captured", "Call it outside the capture"};
    }
    // First, as the optimised build of a draft that faulted must stay out.
    if (auto report = verdict()) return report;
    apply_finished();
  } while (news_.empty() && !builder_.is_idle());
  return poll();
}

void Program::bind(Binding& binding) {
  started();
  const bool is_template = binding.name.ends_with('>') && !source_.is_ptx();
  if (is_template) builder_.amend([&](Recipe& recipe) { recipe.optional_instances.push_back(binding.name); });
  if (is_template && (!running_ || binding.namesakes(*running_).empty())) {
    builder_.amend([&](Recipe& recipe) {
      if (binding.need == Need::optional) return;
      std::vector<std::string>& names = recipe.options.name_expressions;
      binding.instantiates = std::ranges::find(names, binding.name) == names.end();
      if (binding.instantiates) names.push_back(binding.name);
    });
    bindings_.push_back(&binding);
    builder_.request();
    return catch_up();
  }

  bindings_.push_back(&binding);
  if (!running()) return;
  auto resolved = binding.resolve(*running_);
  if (const auto* const kernel = std::get_if<const LoadedKernel*>(&resolved)) {
    binding.kernel = *kernel;
  } else if (binding.need == Need::required) {
    news_.push_back(failure({std::get<Diagnostic>(std::move(resolved))}));
  }
}

void Program::unbind(Binding& binding) noexcept {
  std::erase(bindings_, &binding);
  builder_.amend([&](Recipe& recipe) {
    // Each binding of that name has an entry of its own.
    const auto own = std::ranges::find(recipe.optional_instances, binding.name);
    if (own != recipe.optional_instances.end()) recipe.optional_instances.erase(own);
  });
  if (!binding.instantiates) return;
  const auto heir = std::ranges::find_if(bindings_, [&](const Binding* other) {
    return other->name == binding.name && other->need == Need::required;
  });
  if (heir != bindings_.end()) {
    (*heir)->instantiates = true;
  } else {
    builder_.amend([&](Recipe& recipe) { std::erase(recipe.options.name_expressions, binding.name); });
  }
}

void Program::set_source(Source source) {
  source_ = std::move(source);
  builder_.amend([&](Recipe& recipe) { recipe.source = source_; });
  builder_.request();
}

void Program::instantiate(const std::string& name) {
  // The name now stays for good, even if a kernel that the host holds had brought it in.
  for (Binding* binding : bindings_) binding->instantiates &= binding->name != name;
  builder_.amend([&](Recipe& recipe) {
    std::vector<std::string>& names = recipe.options.name_expressions;
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  });
  builder_.request();
}

void Program::place(std::string_view name, DeviceSpan<std::byte> memory) {
  if (!has_placeable_variables_) {
    throw Error{ErrorCode::invalid_argument, "LiveProgram::place", "this program's variables cannot move",
                "Set LiveOptions::placeable_variables"};
  }
  if (!started()) {
    throw Error{ErrorCode::not_found, "LiveProgram::place",
                "there are no variables, as nothing has built yet", "Wait until poll() reports a swap"};
  }
  // Ends the swap after a refusal too, as later work must still wait for earlier work.
  try {
    placements_.add(order_.begin_swap(), *running_, name, memory);
  } catch (const Error&) {
    order_.end_swap();
    throw;
  }
  order_.end_swap();
}

void Program::catch_up() {
  builder_.wait_for_result();
  apply_finished();
  if (!has_passed_over_draft_) return;
  builder_.wait_until_done();
  apply_finished();
}

void Program::apply_finished() {
  while (auto result = builder_.take()) {
    if (auto report = apply(std::move(*result))) news_.push_back(std::move(*report));
  }
}

std::optional<Reload> Program::apply(Result result) {
  has_passed_over_draft_ = result.build && cannot_stand_in(*result.build);
  if (has_passed_over_draft_) {
    builder_.retire(std::move(result.build));
    return std::nullopt;
  }
  started_ = true;
  if (result.host_edit) return apply_host_edit(std::move(*result.host_edit), std::move(result.report));
  if (result.number_edit) return apply_number_edit(std::move(*result.number_edit), std::move(result.report));
  if (!result.build) {
    // Unless it is that very build which has failed.
    if (running_ && running_->origin.edit != result.edit) optimise_running_draft();
    return failure(std::move(result.report.diagnostics));
  }
  if (result.build->origin.edit == faulty_ ||
      (result.is_late && !is_running_draft_of(result.build->origin))) {
    builder_.retire(std::move(result.build));
    return std::nullopt;
  }

  std::vector<const LoadedKernel*> kernels;
  std::vector<Diagnostic> objections = objections_to(*result.build, kernels);
  if (objections.empty() && running_) check_layouts(*result.build, kernels, result.report, objections);
  if (objections.empty()) {
    Reload& report = result.report;
    report.replaces_draft = running_ && running_->origin.edit == result.build->origin.edit;
    // A standby build does not know whether a number is the host code's too. The optimised build tells.
    report.host_code_changed = !result.build->numbers && changes_host_code(result.build->origin.latest.get());
    mark_new_diagnostics(report);
    report.variables = swap_in(result.build, kernels);
    report.graphs_to_capture = update_graphs();
    report.outcome = Reload::Outcome::swapped;
    report.running = true;
    return std::move(report);
  }
  // A standby build lacks the source's constants as variables, so its optimised build is judged instead. The
  // failure of a late build would hide that of the newer edit.
  if (result.build->numbers || result.is_late) {
    builder_.retire(std::move(result.build));
    return std::nullopt;
  }
  if (running_ && running_->origin.edit != result.build->origin.edit) optimise_running_draft();
  const bool said_of_its_draft =
      std::exchange(refused_, result.build->origin.edit) == result.build->origin.edit;
  builder_.retire(std::move(result.build));
  if (said_of_its_draft) return std::nullopt;
  Reload report = failure(std::move(objections));
  report.layout_changes = std::move(result.report.layout_changes);
  return report;
}

std::optional<Reload> Program::apply_host_edit(HostEdit edit, Reload report) {
  // Another build has been swapped in since the edit was compared with the running one.
  if (!running() || running_->origin.latest != edit.running) {
    builder_.request();
    return std::nullopt;
  }
  report.host_code_changed = changes_host_code(edit.edited.get()) ||
                             edit.edited->fingerprint.tokens != edit.running->fingerprint.tokens;
  Origin& origin = running_->origin;
  origin.source = source_;
  origin.inputs = running_->info.inputs = std::move(edit.inputs);
  origin.latest = std::move(edit.edited);
  origin.latest_text = std::move(edit.text);
  tell_builder_what_runs();
  return report;
}

void Program::mark_new_diagnostics(Reload& report) {
  if (!report.replaces_draft) reported_.clear();
  const auto was_reported = [&](const Diagnostic& diagnostic) {
    return std::ranges::count(reported_, diagnostic) > 0;
  };
  const auto fresh =
      std::stable_partition(report.diagnostics.begin(), report.diagnostics.end(), was_reported);
  reported_.insert(reported_.end(), fresh, report.diagnostics.end());
  if (report.replaces_draft)
    report.new_diagnostics = static_cast<std::size_t>(report.diagnostics.end() - fresh);
}

bool Program::is_running_draft_of(const Origin& origin) const {
  // A changed number freezes only its own file, so a later save may have changed what the late build read.
  return running() && running_->info.draft != DraftKind::none && running_->origin.edit == origin.edit &&
         running_->origin.inputs == origin.inputs;
}

bool Program::cannot_stand_in(const Build& build) const {
  if (build.info.draft == DraftKind::none) return false;
  // Before the first launch there is no grid to check it against.
  if (!running_) return std::ranges::any_of(build.kernels, &LoadedKernel::syncs_grid);
  return std::ranges::any_of(bindings_,
                             [&](const Binding* binding) { return binding->cannot_cooperate_in(build); });
}

void Program::optimise_running_draft() {
  if (!running() || !running_->origin.snapshot) return;
  builder_.optimise_later(running_->origin.edit, running_->origin.latest_text->recipe,
                          *running_->origin.snapshot);
}

void Program::tell_builder_what_runs() {
  // An edit cancels the optimised build of a draft, so it must be built whatever it changes.
  const bool is_optimised = running_->info.optimization == Optimization::full;
  builder_.set_running({is_optimised ? running_->origin.latest : nullptr, running_->origin.latest_text,
                        running_->numbers, running_->info.draft});
}

bool Program::changes_host_code(const MixedVersion* version) {
  const auto before =
      std::exchange(host_code_, version ? std::optional{version->fingerprint.host} : std::nullopt);
  return before && host_code_ && before != host_code_;
}

void Program::check_layouts(const Build& build, const std::vector<const LoadedKernel*>& kernels,
                            Reload& report, std::vector<Diagnostic>& objections) const {
  LayoutCheck check{*running_, build};
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const Binding& binding = *bindings_[index];
    const LoadedKernel* before = binding.kernel;
    // A paused program has taken its kernels away from the host.
    if (is_paused_ && binding.namesakes(*running_).size() == 1) before = binding.namesakes(*running_).front();
    if (before && kernels[index]) check.add_kernel(binding.name, *before, *kernels[index]);
  }
  for (const auto& [name, variable] : running_->variables) {
    if (contracts_.fixes_layout(name, variable.is_placed)) check.add_variable(name);
  }
  report.layout_changes = check.changes();
  const bool refuses = changed_layout_ == ChangedLayout::refuse;
  std::ranges::copy(check.diagnostics(refuses ? Severity::error : Severity::warning),
                    std::back_inserter(refuses ? objections : report.diagnostics));
}

std::vector<Diagnostic> Program::objections_to(const Build& build,
                                               std::vector<const LoadedKernel*>& kernels) const {
  std::vector<Diagnostic> objections = placements_.objections_to(build);
  for (const Binding* binding : bindings_) {
    auto resolved = binding->resolve(build);
    const auto* const kernel = std::get_if<const LoadedKernel*>(&resolved);
    kernels.push_back(kernel ? *kernel : nullptr);
    // A kernel that the draft already lacks must not keep the others unoptimised.
    const bool no_loss = !binding->kernel && running_ && running_->origin.edit == build.origin.edit;
    if (!kernel && !no_loss && binding->need == Need::required)
      objections.push_back(std::get<Diagnostic>(std::move(resolved)));
  }
  // The optimiser may drop a variable that its draft had, and that must not keep the draft running.
  if (!running_ || running_->origin.edit != build.origin.edit)
    std::ranges::move(contracts_.objections_to(build), std::back_inserter(objections));
  if (objections.empty() && build.kernels.empty() && running_ && !running_->kernels.empty()) {
    objections.push_back({.message = "the source is empty or half-written, with no kernel at all"});
  }
  return objections;
}

std::vector<VariableFate> Program::swap_in(std::unique_ptr<Build>& next,
                                           const std::vector<const LoadedKernel*>& kernels) {
  const StreamRef stream = order_.begin_swap();
  if (next->probes) next->probes->aim(stream, probe_aim_);
  placements_.apply(stream, *next);
  const LoadedVariables none;
  const bool rolls_back = rollback_ && next->left_at_swap != 0;
  std::vector<VariableFate> fates =
      rolls_back ? rollback_->go_back(stream, *running_, *next)
                 : carry_over(stream, running_ ? running_->variables : none, next->variables);
  if (running_ && rollback_) rollback_->leave(*running_);
  if (running_) running_->unused.record(stream);
  order_.end_swap();

  for (std::size_t index = 0; index < kernels.size(); ++index) bindings_[index]->kernel = kernels[index];
  std::unique_ptr<Build> previous = std::exchange(running_, std::move(next));
  tell_builder_what_runs();
  if (frame_timer_) frame_timer_->build_changed();
  if (std::exchange(is_paused_, false) || !previous || !previous->is_checked()) {
    builder_.retire(std::move(previous));
  } else {
    const auto role = previous->origin.edit == running_->origin.edit ? EarlierBuilds::Role::replaced_draft
                                                                     : EarlierBuilds::Role::fallback;
    if (role == EarlierBuilds::Role::replaced_draft) running_->has_launched = previous->has_launched;
    earlier_.add(std::move(previous), role);
  }
  return fates;
}

Reload Program::failure(std::vector<Diagnostic> diagnostics) const {
  for (Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.file.empty()) diagnostic.file = source_.name();
  }
  const auto can_launch = [](const Binding* binding) {
    return binding->kernel || binding->need == Need::optional;
  };
  return {.source = source_.name(),
          .diagnostics = std::move(diagnostics),
          .running = running() && (bindings_.empty() || std::ranges::any_of(bindings_, can_launch))};
}

}  // namespace cuglow::detail
