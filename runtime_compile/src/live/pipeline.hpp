#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>

#include "compiler/program_compiler.hpp"
#include "live/build.hpp"
#include "live/draft_policy.hpp"
#include "live/type_finder.hpp"

namespace cuglow::detail {

using Clock = std::chrono::steady_clock;

struct Job {
  Edit edit;
  Recipe recipe;
  Clock::time_point requested;
  /// Set when a newer edit has overtaken this one.
  std::stop_token stop;
  /// What was running when the job started, if that is the optimised build of a mixed source.
  std::shared_ptr<const MixedVersion> running{};
};

/// An edit that needs no build, because `running` has its device code already.
struct HostEdit {
  std::shared_ptr<const MixedVersion> running;
  std::shared_ptr<const MixedVersion> edited;
  std::vector<InputFile> inputs;
};

/// A build, or a report of why there is none.
struct Result {
  std::unique_ptr<Build> build;
  Reload report;
  std::optional<HostEdit> host_edit{};
};

/// Takes a job through the stages: as a draft where that pays, then optimised. Both are made from one reading
/// of the files. Several threads may run jobs at once.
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

  compiler::Compiled compile(const Job& job, const Source& snapshot, Optimization optimization);
  /// The stages after the compiler. Empty if the job was overtaken, or for a draft that does not assemble.
  std::optional<Result> finish(const Job& job, Step step, compiler::Compiled compiled,
                               const TypeFinder::Search& types);

  ContextRef context_;
  std::string arch_;
  bool drafts_;
  std::chrono::nanoseconds guard_budget_;
  Rewrites rewrites_;
  decltype(LiveOptions::check) check_;
  compiler::ProgramCompiler compiler_;
  TypeFinder type_finder_;
  DraftPolicy draft_policy_;
};

}  // namespace cuglow::detail
