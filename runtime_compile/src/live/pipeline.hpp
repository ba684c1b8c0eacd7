#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "compiler/program_compiler.hpp"
#include "live/draft_policy.hpp"
#include "live/standby.hpp"
#include "live/type_finder.hpp"

namespace cuglow::detail {

/// Takes a job through the stages: as one or two drafts where those pay, and optimised. All are made from one
/// reading of the files. Several threads may run jobs at once.
class Pipeline {
 public:
  struct Listener {
    std::function<void(std::vector<InputFile>)> inputs_known;
    std::function<void(Result)> finished;
  };

  Pipeline(const ContextRef& context, const LiveOptions& options);

  /// Without this, the only drafts are those that need no compile.
  [[nodiscard]] bool compiles_drafts() const noexcept { return compiles_drafts_; }
  [[nodiscard]] DraftPolicy& draft_policy() noexcept { return draft_policy_; }
  [[nodiscard]] Standby& standby() noexcept { return standby_; }

  /// Empty unless a standby build can show the job's source. It compiles nothing.
  std::optional<Result> as_number_edit(const Job& job) noexcept;
  /// Returns null unless the job ended with optimised code of its source.
  std::shared_ptr<const OptimisedBuild> run(const Job& job, const Listener& listener);

  /// Readies the compiler and the assembler for the next edit.
  void warm_up(const Job& job, const OptimisedBuild* optimised) noexcept;
  /// As Standby::renew, but it never throws.
  [[nodiscard]] std::unique_ptr<Build> renew_standby(const OptimisedBuild& optimised,
                                                     const std::stop_token& stop) noexcept;

 private:
  class Run;

  [[nodiscard]] std::vector<Tier> planned_drafts(const Job& job) const;
  void warm_up_compiler(const Job& job);
  [[nodiscard]] std::shared_ptr<const OptimisedBuild> last_optimised();

  bool makes_drafts_;
  bool compiles_drafts_;
  bool watches_;
  Backend backend_;
  compiler::ProgramCompiler compiler_;
  TypeFinder type_finder_;
  TextReader text_reader_;
  DraftPolicy draft_policy_;
  Standby standby_{backend_};

  std::mutex mutex_;
  std::shared_ptr<const OptimisedBuild> last_optimised_;
};

}  // namespace cuglow::detail
