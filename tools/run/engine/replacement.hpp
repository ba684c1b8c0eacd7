#pragma once

#include <cuglow/live_program.hpp>

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "run/engine/contract.hpp"
#include "run/engine/route.hpp"
#include "run/engine/shared_variables.hpp"

namespace cuglow::run {

/// How a Replacement gets from the original text of its files to what is on the disk.
struct Beginning {
  Source source;
  /// Its virtual headers hold the original text of each file that has been saved since.
  CompileOptions options;
  /// Each input's original hash. Null if the original text is lost, and the first build is already an edit.
  std::shared_ptr<const std::map<std::string, std::optional<ContentHash>>> hashes;
  std::shared_ptr<const Contract> contract;
};

/// Stands in for one module of the program's with the builds of a LiveProgram. Its first build is of the
/// original text, so that every edit is compared with what the program has. It turns active, and takes the
/// module's launches, with the first edited build, or at once under --guard-from-start or a probe. Any thread
/// may use it.
class Replacement {
 public:
  Replacement(const BuiltInModule& module, Beginning beginning, std::function<void()> on_news);

  [[nodiscard]] const BuiltInModule& module() const noexcept { return module_; }
  [[nodiscard]] bool is_active() const noexcept { return is_active_; }

  /// Returns false if the built-in kernel must run after all. Throws if that is for a reason which the user
  /// should hear.
  bool launch(const BuiltInKernel& kernel, const Launch& launch);

  struct NodeOfKernel {
    Replacement* replacement;
    const BuiltInKernel* kernel;
    GraphNode* node;
  };
  /// Points the nodes at the running build, or else at their built-in code. No other build takes over until
  /// `queue` has put the replay on `stream`.
  void replay(std::span<const NodeOfKernel> nodes, CUstream stream, const std::function<void()>& queue);

  /// Swaps and reports what there is to, unless another thread is busy here and will do so itself.
  void poll();
  /// Waits for the builds under way, and swaps in the last.
  void settle();
  /// Reports a fault of the work so far. Under --guard-from-start it waits for that work, whose verdict is
  /// due.
  void report_faults();
  /// As poll(), but it waits for another thread that is busy here.
  void report_arrived_faults();
  /// Unloads the builds. Nothing is launched here any more.
  void close();

  /// The next launch waits for the build that has them.
  void set_probes(Probes probes);
  void instantiate(const std::vector<std::string>& instances);
  /// Before the stream is destroyed.
  void forget(CUstream stream);
  /// Before a capture begins, which any stream may join.
  void forget_streams();

 private:
  template <class Action>
  void while_open(Action action);
  LiveOptions live_options(CompileOptions compile, std::function<void()> on_news);

  /// Hands what has been counted so far to the command.
  void note_profile();
  void poll_locked();
  void settle_locked();
  void take(const Reload& news);
  void hold_original_kernels();
  void take_swap(const Reload& swap);
  void take_fault(const Reload& fault);
  void tell_of_undo();
  void tell_of(const Reload& news) const;
  [[nodiscard]] bool is_edited(const BuildInfo& build) const;

  Route* route_for(const BuiltInKernel& kernel);
  const StreamRef& borrow(CUstream stream);
  void forget_streams_locked();
  /// Builds again with fewer registers if that is what the launch needs.
  void make_fit(const BuiltInKernel& kernel, const LaunchShape& shape, const LaunchMode& mode);
  void redirect(const BuiltInKernel& kernel, GraphNode& node);
  void use_stream(CUstream stream, const auto& queue_work);

  const BuiltInModule module_;
  Beginning beginning_;
  std::atomic<bool> is_active_ = false;

  std::mutex mutex_;
  SharedVariables variables_;
  std::vector<std::string> instances_;
  /// Streams that have been launched on, and that the program must be told of before they go.
  std::vector<StreamRef> streams_;
  RecentAllocations memory_;
  Probes probes_;
  int register_limit_ = 0;

  bool has_started_ = false;
  bool has_built_ = false;
  bool has_seen_edit_ = false;
  /// A build that this class asked for is under way, and no launch should miss it.
  bool must_settle_ = false;
  /// The running build's variables do not fit the program's.
  bool is_unfit_ = false;
  /// The last save was refused, so the user is waiting to hear of the next even if it changes nothing.
  bool has_refused_ = false;
  /// What the last build that the user was told of was made from.
  std::vector<InputFile> told_inputs_;
  /// Where the guard has stopped this edit's kernels.
  std::set<std::pair<std::string, int>> fault_places_;

  /// Empty once closed.
  std::optional<LiveProgram> program_;
  /// The LiveProgram refuses a changed layout only for the kernels that its host holds.
  std::vector<LiveFunction> held_;
  /// For the running build.
  std::unordered_map<CUfunction, Route> routes_;
};

}  // namespace cuglow::run
