#include <cuglow/compiler.hpp>

#include <cuglow/assembler.hpp>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "advice.hpp"
#include "cache.hpp"
#include "logs.hpp"
#include "minimal.hpp"
#include "precompiled.hpp"
#include "request.hpp"
#include "system.hpp"
#include "text.hpp"
#include "toolkit.hpp"

namespace cuglow {

using namespace compiler;

namespace {

using Questions = std::vector<std::string>;

class Stopwatch {
 public:
  Milliseconds lap() {
    const auto now = std::chrono::steady_clock::now();
    return now - std::exchange(last_, now);
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

ContentHash key_of(const ContentHash& request, Optimization optimization) {
  return RecordWriter{}(request, optimization).hash();
}

/// A compile that has read its files and looked in the cache.
struct Opening {
  Compilation result;
  /// Null when the result is final.
  std::shared_ptr<Request> request;
  /// Under which the cache keeps the questions that these files ask.
  ContentHash questions_key;
};

Compilation read_source(const Source& source, const CompileOptions& options, std::string& text) {
  Compilation result;
  FileContent content = source.text() ? FileContent{*source.text()} : read_file(source.path());
  if (!source.text()) {
    result.inputs.push_back(
        {source.path(), content.error ? std::nullopt : std::optional{ContentHash::of(content.bytes)}});
    if (const auto given = options.headers.find(source.path()); given != options.headers.end())
      content = {given->second};
  }
  if (content.error) {
    result.diagnostics.push_back(
        {.file = source.name(), .message = "cannot read this file: " + content.error.message()});
  } else if (contains(content.bytes, {"\0", 1})) {
    result.diagnostics.push_back({.file = source.name(), .message = std::string{not_text_message}});
  } else if (source.is_ptx() && content.bytes.empty()) {
    result.diagnostics.push_back({.file = source.name(), .message = "the file is empty"});
  } else {
    text = as_source_text(std::move(content.bytes));
  }
  return result;
}

}  // namespace

class Compiler::State {
 public:
  /// For options that name none.
  std::string own_arch = portable_arch;

  Opening open(const Source& source, CompileOptions options, Optimization optimization) {
    if (options.arch.empty()) options.arch = own_arch;
    Stopwatch stopwatch;
    std::string text;
    Opening opening{read_source(source, options, text), nullptr, {}};
    Compilation& result = opening.result;
    if (source.is_ptx() || has_errors(result.diagnostics)) {
      result.ptx = std::move(text);
      result.times.read = stopwatch.lap();
      return opening;
    }
    opening.request = std::make_shared<Request>(source, std::move(text), std::move(options), optimization);
    Request& request = *opening.request;
    if (request.snapshot().has_questions()) {
      opening.questions_key = request.hash();
      for (const std::string& question : likely_questions(opening)) request.snapshot().answer(question);
    }
    precompiled_.observe(request.snapshot());
    result.times.read = stopwatch.lap();

    if (request.use_cache()) {
      const ContentHash key = key_of(request.hash(), request.optimization());
      if (auto cached = find_in_cache<Compilation>(key, keep_for(request.optimization()))) {
        cached->inputs = std::move(result.inputs);
        cached->times = result.times;
        result = std::move(*cached);
        result.from_cache = true;
      }
    }
    result.times.cache = stopwatch.lap();
    return opening;
  }

  /// Runs NVRTC until it has no more questions.
  Compilation build(const Opening& opening, const std::stop_token& stop) {
    Stopwatch stopwatch;
    Request& request = *opening.request;
    Snapshot& snapshot = request.snapshot();
    // A single full build, as a command-line tool makes, would never earn back the cost of precompiling.
    const bool precompile = in_use_.exchange(true) || request.optimization() == Optimization::draft;
    Compilation result = opening.result;
    NvrtcOutput output;
    std::vector<Diagnostic> diagnostics;
    const auto answers = [&](const Diagnostic& diagnostic) {
      return snapshot.answers().size() < max_questions && snapshot.answer(unopened_header(diagnostic));
    };
    do {
      output = run(request, precompile ? &result.times.precompile : nullptr, stop);
      diagnostics = parse_compiler_log(output.log);
    } while (!stop.stop_requested() && std::any_of(diagnostics.begin(), diagnostics.end(), answers));

    result.cancelled = !output.succeeded && stop.stop_requested();
    result.ptx = std::move(output.ptx);
    result.lowered_names = std::move(output.lowered_names);
    if (!result.cancelled) result.diagnostics = for_the_user(std::move(diagnostics), snapshot);
    if (!result && !result.cancelled && !has_errors(result.diagnostics)) {
      result.diagnostics.push_back({.message = "NVRTC produced no PTX. " + output.log});
    }
    result.times.compile = stopwatch.lap() - result.times.precompile;
    remember(opening, result);
    result.times.cache += stopwatch.lap();
    return result;
  }

  void warm_up(const Request& request, const std::stop_token& stop) {
    in_use_ = true;
    precompiled_.prepare(request, starts_minimal(request) ? made_minimal(request.call()) : request.call(),
                         stop);
    // The first use in a process also loads each library and pages it in.
    static std::once_flag loaded;
    std::call_once(loaded, [&] {
      const std::string ptx = run_nvrtc({.text = "__global__ void k(float* p) { *p = sinf(*p); }"}, stop).ptx;
      for (const Optimization optimization : {Optimization::draft, Optimization::full}) {
        (void)assemble(ptx, {.optimization = optimization, .use_cache = false}, stop);
      }
    });
  }

 private:
  Questions likely_questions(const Opening& opening) {
    if (opening.request->use_cache()) {
      if (auto known = find_in_cache<Questions>(opening.questions_key, Keep::on_disk_too)) return *known;
    }
    const std::lock_guard lock{mutex_};
    return questions_;
  }

  void remember(const Opening& opening, const Compilation& result) {
    const Request& request = *opening.request;
    Questions questions;
    for (const auto& answer : request.snapshot().answers()) questions.push_back(answer.first);
    if (result && request.use_cache()) {
      const Keep keep = keep_for(request.optimization());
      store_in_cache(key_of(request.hash(), request.optimization()), result, keep);
      if (request.snapshot().has_questions()) store_in_cache(opening.questions_key, questions, keep);
    }
    // Old questions ride along from edit to edit; they must not use up the limit.
    if (questions.size() > max_questions / 2) questions.clear();
    const std::lock_guard lock{mutex_};
    questions_ = std::move(questions);
  }

  [[nodiscard]] bool starts_minimal(const Request& request) const {
    return !minimal_has_failed_ && minimal_may_do(request);
  }

  /// Precompiles only if there is a `precompile_time` to add to.
  NvrtcOutput run(const Request& request, Milliseconds* precompile_time, const std::stop_token& stop) {
    const auto attempt = [&](bool minimal) {
      const NvrtcCall call = minimal ? made_minimal(request.call()) : request.call();
      std::optional<NvrtcOutput> output =
          precompile_time ? precompiled_.run(request, call, *precompile_time, stop) : std::nullopt;
      return output ? std::move(*output) : run_nvrtc(call, stop);
    };
    if (!starts_minimal(request)) return attempt(false);

    NvrtcOutput output = attempt(true);
    if (output.succeeded || stop.stop_requested()) return output;
    const std::vector<Diagnostic> problems = parse_compiler_log(output.log);
    if (std::none_of(problems.begin(), problems.end(), minimal_may_explain)) return output;
    output = attempt(false);
    if (!stop.stop_requested() && parse_compiler_log(output.log) != problems) minimal_has_failed_ = true;
    return output;
  }

  PrecompiledHeaders precompiled_;
  std::atomic<bool> in_use_ = false;
  std::atomic<bool> minimal_has_failed_ = false;
  std::mutex mutex_;
  Questions questions_;
};

namespace {

Compilation with_headers(Compilation result, std::vector<InputFile> headers) {
  result.inputs.insert(result.inputs.end(), std::move_iterator{headers.begin()},
                       std::move_iterator{headers.end()});
  return result;
}

}  // namespace

Compiler::Compiler() : state_(std::make_shared<State>()) {}
Compiler::Compiler(const Device& device) : Compiler() { state_->own_arch = arch_for_device(device); }
Compiler::Compiler(Compiler&&) noexcept = default;
Compiler& Compiler::operator=(Compiler&&) noexcept = default;
Compiler::~Compiler() = default;

Compilation Compiler::compile(const Source& source, const CompileOptions& options, Optimization optimization,
                              const std::stop_token& stop) {
  Opening opening = state_->open(source, options, optimization);
  if (!opening.request) return std::move(opening.result);
  Compilation result = opening.result.from_cache ? std::move(opening.result) : state_->build(opening, stop);
  return with_headers(std::move(result), opening.request->snapshot().inputs());
}

std::optional<Compilation> Compiler::find_cached(const Source& source, const CompileOptions& options,
                                                 std::vector<InputFile>* inputs) {
  Opening opening = state_->open(source, options, Optimization::full);
  Compilation result = std::move(opening.result);
  if (opening.request) result = with_headers(std::move(result), opening.request->snapshot().inputs());
  if (result.from_cache) return result;
  if (inputs) *inputs = std::move(result.inputs);
  return std::nullopt;
}

std::vector<InputFile> Compiler::find_inputs(const Source& source, const CompileOptions& options) {
  Opening opening = state_->open(source, options, Optimization::full);
  if (!opening.request) return std::move(opening.result.inputs);
  return with_headers(std::move(opening.result), opening.request->snapshot().inputs()).inputs;
}

void Compiler::warm_up(const Source& source, const CompileOptions& options, const std::stop_token& stop) {
  const Opening opening = state_->open(source, options, Optimization::draft);
  if (opening.request) state_->warm_up(*opening.request, stop);
}

}  // namespace cuglow
