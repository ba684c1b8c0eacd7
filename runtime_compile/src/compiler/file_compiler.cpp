#include "file_compiler.hpp"

#include <algorithm>

#include "cache.hpp"
#include "source/triage.hpp"
#include "stopwatch.hpp"

namespace cuglow::compiler {
namespace {

/// Under which the cache notes that NVRTC refuses these very files, though their device code compiles.
ContentHash key_of_refusal(const Request& request) {
  return RecordWriter{}(std::string{"refused"}, request.hash()).hash();
}

std::ptrdiff_t count_errors(const Compilation& result) {
  return std::ranges::count(result.diagnostics, Severity::error, &Diagnostic::severity);
}

void add_inputs(std::vector<InputFile>& inputs, const std::vector<InputFile>& more) {
  inputs.insert(inputs.end(), more.begin(), more.end());
  std::ranges::sort(
      inputs, {}, [](const InputFile& input) -> auto& { return input.path.native(); });
  inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
}

}  // namespace

Compiled FileCompiler::compile(const Task& task) {
  Stopwatch stopwatch;
  const bool was_mixed = mixed_.was_needed(task);
  // As relocatable code NVRTC would accept a host function's launch, as one kernel launching another.
  if (was_mixed || task.options.is_relocatable()) {
    const std::shared_ptr<const Scan> scanned = scan(task);
    const Milliseconds scan_time = stopwatch.lap();
    if (scanned->has_host_code) {
      Compiled result = compile_mixed(task, *scanned);
      result.times.read += scan_time;
      return result;
    }
  }

  const PlainCompiler::Opening opening = plain_.open(
      std::make_shared<Request>(task.source, task.text, task.options, task.optimization, task.files));
  const Request& request = *opening.request;
  const Milliseconds read_time = stopwatch.lap() - opening.result.times.cache;
  const bool is_known_refused =
      was_mixed && request.use_cache() && find_in_cache<bool>(key_of_refusal(request), Keep::on_disk_too);
  Compiled plain{opening.result};
  if (task.effort == Effort::warm_up && !was_mixed) plain_.warm_up(request, task.stop);
  if (task.effort == Effort::compile && !plain)
    plain = {plain_.build(opening, task.stop, !has_been_plain_ && request.looks_mixed())};
  plain.inputs = request.snapshot().inputs();
  plain.times.read = read_time;
  if (plain) has_been_plain_ = true;
  if (plain && was_mixed) mixed_.forget(task);
  const bool tries_mixed = task.effort == Effort::look_up ? is_known_refused
                           : task.effort == Effort::warm_up
                               ? was_mixed
                               : source::may_be_about_host_code(plain.diagnostics);
  if (plain || plain.cancelled || !tries_mixed) return plain;

  stopwatch.lap();
  const std::shared_ptr<const Scan> scanned = scan(task);
  plain.times.read += stopwatch.lap();
  if (!scanned->has_host_code && scanned->source &&
      source::is_mistake_in_device_code(scanned->source->tree, plain.diagnostics))
    return plain;
  Compiled mixed = compile_mixed(task, *scanned);
  mixed.times += plain.times;
  if (scanned->has_host_code) return mixed;
  // Whether the file is mixed is in doubt, so it depends on what either way of compiling it reads.
  add_inputs(mixed.inputs, plain.inputs);
  if (mixed && request.use_cache())
    store_in_cache(key_of_refusal(request), true, keep_for(request.optimization()));
  if (mixed || mixed.cancelled || task.effort != Effort::compile || count_errors(mixed) < count_errors(plain))
    return mixed;
  plain.inputs = std::move(mixed.inputs);
  return plain;
}

Compiled FileCompiler::compile_mixed(const Task& task, const Scan& scan) {
  Compiled result;
  if (scan.source) {
    result = mixed_.compile(task, scan);
  } else if (result.cancelled = task.stop.stop_requested(); !result.cancelled) {
    result.diagnostics = scan.errors;
  }
  result.inputs = scan.inputs;
  return result;
}

}  // namespace cuglow::compiler
