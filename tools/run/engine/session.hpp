#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "run/engine/shortcuts.hpp"

namespace cuglow::run {

/// What became of a launch.
struct Redirection {
  bool has_launched = false;
  /// If not: a message for the user, unless the built-in launch fails too and the fault is the program's.
  std::string excuse{};
};

/// Runs code of the engine's for the program, which has called a C function, and so must see no exception.
void without_throwing(const std::function<void()>& action) noexcept;

/// Decides where each of a process's launches goes. It starts at the first launch, with a thread that watches
/// the files and another that advances them and reports news, even while the program launches nothing. Any
/// thread may use it, and only the functions for graphs throw.
class Session {
 public:
  /// It is never destroyed, since the program may launch until its very end.
  static Session& instance();

  Redirection redirect(const Launch& launch);
  /// For a kernel that the program runs in a way that cannot be redirected. `how` completes "it is ...".
  void note_unredirected(CUfunction kernel, const char* how);

  // For graphs, inside without_throwing.

  /// Starts the session if need be. It is false once that has ended, or if it cannot start.
  bool is_following();
  /// The kernel in the current context, with its parameters. Null if the driver does not know it.
  std::shared_ptr<const Sighting> sight_in_graph(CUfunction kernel);
  /// Brings a node's shortcut up to date for a replay on `stream`, and returns whether it leads to a
  /// replacement.
  bool refresh(Shortcut& shortcut, CUfunction kernel, CUstream stream);

  /// Reports the faults that have arrived.
  void after_waiting();
  void before_capture();
  void before_destroying(CUstream stream);
  /// Before modules go, by themselves or with their context.
  void before_unloading(const std::function<bool(const BuiltInModule&)>& is_doomed);
  /// For a call that may or may not destroy a context.
  CUresult around_release(const std::function<CUresult()>& release);

 private:
  enum class State { unstarted, running, ended };
  class Alarm {
   public:
    void ring();
    /// Until it rings or the time is up.
    void sleep(std::chrono::milliseconds longest, const std::stop_token& stop);

   private:
    std::mutex mutex_;
    std::condition_variable_any rung_;
    bool is_ringing_ = false;
  };
  using Lock = std::unique_lock<std::mutex>;
  using Replacements = std::vector<std::shared_ptr<Replacement>>;

  Session() = default;
  void start();
  void end();
  void try_reading_survey();

  /// It has no replacement if the built-in kernel is to run.
  Shortcut look_up(CUfunction kernel, CUstream stream);
  std::shared_ptr<Sighting> sight(CUfunction kernel, CUcontext context);
  [[nodiscard]] bool concerns_live_file(const Sighting& sighting) const;
  void wait_for_builds(Sighting& sighting, Lock& lock);
  void tell_of_unredirected();
  [[nodiscard]] Replacements all_replacements() const;
  Replacements remove_replacements(const std::function<bool(const BuiltInModule&)>& is_doomed);

  void serve(const std::stop_token& stop);
  void advance();
  void switch_probes();
  void watch(const std::stop_token& stop);
  void note_saves(const std::vector<bool>& is_changed);

  /// It changes under the mutex, but for a child that fork made.
  std::atomic<State> state_ = State::unstarted;
  /// For Shortcut::Key.
  std::atomic<unsigned> generation_ = 1;
  std::mutex mutex_;
  /// The files have advanced.
  std::condition_variable advanced_;
  std::chrono::steady_clock::time_point started_;

  std::optional<Probes> told_probes_;
  std::optional<Survey> survey_;
  std::vector<std::unique_ptr<FollowedFile>> files_;
  std::vector<std::shared_ptr<Sighting>> sightings_;
  std::map<std::pair<CUfunction, CUcontext>, std::shared_ptr<Sighting>> by_handle_;
  /// Kernels that note_unredirected heard of, until their file turns live.
  std::map<std::string, std::pair<KernelName, const char*>> unredirected_;

  /// It has a mutex of its own, because threads ring it that are joined while the session's is held.
  Alarm alarm_;
  std::jthread service_;
  std::jthread watcher_;
};

}  // namespace cuglow::run
