#pragma once

// What the Builder asks of the Pipeline, and what comes back for the Program.

#include <chrono>
#include <memory>
#include <stop_token>

#include "live/build.hpp"

namespace cuglow::detail {

using Clock = std::chrono::steady_clock;

/// What a job needs to know of the build that is running.
struct RunningCode {
  /// Null unless it is the optimised build of a mixed source.
  std::shared_ptr<const MixedVersion> mixed{};
  std::shared_ptr<const ProgramText> text{};
  /// Null unless it is a standby build.
  std::shared_ptr<const NumberTable> numbers{};
  DraftKind draft = DraftKind::none;
};

struct Job {
  Edit edit;
  /// As the host asked for it.
  Recipe requested_recipe;
  /// With the optional instances that are to be built among its name expressions.
  Recipe recipe;
  /// The recipe's source, frozen.
  Source snapshot;
  Clock::time_point requested;
  /// Set when a newer edit has overtaken this one.
  std::stop_token stop;
  /// As it was when the job started.
  RunningCode running{};
  /// The files as the watcher saw them. Empty if the job does not come from a save.
  std::vector<InputFile> saved_files{};
  /// Whether a draft of it has been published already, so that it needs no other.
  bool has_draft = false;
};

/// An edit that needs no build, because `running` has its device code already.
struct HostEdit {
  std::shared_ptr<const MixedVersion> running;
  std::shared_ptr<const MixedVersion> edited;
  std::vector<InputFile> inputs;
  std::shared_ptr<const ProgramText> text;
};

/// An edit that a standby build can show, once these values are in its table.
struct NumberEdit {
  Edit edit;
  std::shared_ptr<const NumberTable> table;
  NumberTable::Values values;
  std::shared_ptr<const ProgramText> text;
  std::vector<InputFile> inputs;
  Source snapshot;
};

/// A build, something that stands for one, or a report of why there is none.
struct Result {
  std::unique_ptr<Build> build;
  Reload report;
  std::optional<HostEdit> host_edit{};
  std::optional<NumberEdit> number_edit{};
  /// The Builder sets these. A late result is the optimised build of a draft that a newer edit has failed to
  /// replace.
  Edit edit = 0;
  bool is_late = false;

  [[nodiscard]] bool changes_the_code() const { return build || number_edit; }
};

/// What is kept of an optimised build, for the drafts and the standby build that come after it.
struct OptimisedBuild {
  Recipe recipe;
  /// The recipe's source, frozen.
  Source snapshot;
  std::shared_ptr<const ProgramText> text;
  std::vector<FunctionResources> resources;
  std::shared_ptr<const ptx::Reflection> types;
  bool has_host_code;
};

}  // namespace cuglow::detail
