#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>

#include "live/build.hpp"
#include "live/draft_policy.hpp"
#include "live/type_finder.hpp"

namespace cuglow::detail {

using Clock = std::chrono::steady_clock;

/// What to build.
struct Recipe {
  Source source;
  CompileOptions options;
  /// For the assembler; 0 is no limit.
  int max_registers = 0;
  /// The Builder adds those that the source can instantiate to the name expressions.
  std::vector<std::string> optional_instances{};
};

struct Job {
  Edit edit;
  Recipe recipe;
  Clock::time_point requested;
  /// Set when a newer edit has overtaken this one.
  std::stop_token stop;
};

/// What messages call a source's PTX.
std::string ptx_name(const Source& source);

/// A build, or a report of why there is none.
struct Result {
  std::unique_ptr<Build> build;
  Reload report;
};

/// Takes a job from source to loaded module: as a draft where that pays, then optimised.
/// Several threads may run jobs at once.
class Pipeline {
 public:
  struct Listener {
    std::function<void(std::vector<InputFile>)> inputs_known;
    std::function<void(Result)> finished;
  };

  Pipeline(const ContextRef& context, const LiveOptions& options);

  void run(const Job& job, const Listener& listener);
  /// Readies the compiler for the next edit, which a build from the cache does not.
  void warm_up(const Job& job) noexcept;

 private:
  enum class Step { draft, after_draft, only };
  enum class Next { stop, optimise };

  Compilation compile(const Job& job, Optimization optimization);
  Next attempt(const Job& job, Step step, Compilation compiled, const TypeFinder::Search& types,
               const Listener& listener);
  [[nodiscard]] Assembly assemble(const Job& job, Optimization optimization, const std::string& ptx) const;

  ContextRef context_;
  std::string arch_;
  bool drafts_;
  std::optional<GuardOptions> guards_;
  bool placeable_;
  decltype(LiveOptions::check) check_;
  Compiler compiler_;
  TypeFinder type_finder_;
  DraftPolicy draft_policy_;
};

}  // namespace cuglow::detail
