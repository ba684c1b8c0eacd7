#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "live/pipeline.hpp"

namespace cuglow::detail {

/// A program's background threads: they watch, build and unload. No method holds up its caller for longer
/// than it takes to move a few pointers, except those that say they wait.
class Builder {
 public:
  Builder(const ContextRef& context, Recipe recipe, const LiveOptions& options);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  /// Changes what later builds are made of.
  void amend(const std::function<void(Recipe&)>& change);
  /// Later jobs need no build if they differ from this in host code alone. It may be null.
  void set_running(std::shared_ptr<const MixedVersion> version);
  /// Cancels the builds under way and starts another.
  void request();

  /// The newest build that has not been taken, or else a failure that came after it.
  std::optional<Result> take();
  /// Until the newest request has a result, which may be a draft.
  void wait_for_result();
  /// Until the newest request has its last result.
  void wait_until_done();

  /// Whether no build is under way, or waiting to be taken.
  [[nodiscard]] bool is_idle();

  /// Unloads the build once its `unused` event has happened.
  void retire(std::unique_ptr<Build> build);

 private:
  struct Retired {
    std::unique_ptr<Build> build;
    Clock::time_point due;
  };

  void request_locked();
  void retire_locked(std::unique_ptr<Build> build);
  void work(const std::stop_token& stop);
  void run_newest_job(std::unique_lock<std::mutex>& lock);
  /// Leaves in `job` the name expressions that were built.
  void build(Job& job);
  void unload_oldest(std::unique_lock<std::mutex>& lock);
  void publish(Edit edit, Result result);
  void watch(const std::stop_token& stop, const WatchOptions& options);
  void watch_instead(Edit edit, std::vector<InputFile> inputs);

  Pipeline pipeline_;
  std::function<void()> on_news_;
  bool expects_edits_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Recipe recipe_;
  std::shared_ptr<const MixedVersion> running_;
  // The newest edit that has been requested, taken up by a worker, given a result, and completed.
  Edit requested_ = 0, started_ = 0, answered_ = 0, done_ = 0;
  Clock::time_point requested_at_;
  std::stop_source cancel_;
  std::optional<Result> built_, failed_;
  std::atomic<bool> has_news_ = false;
  std::deque<Retired> retired_;
  std::vector<InputFile> inputs_;
  std::stop_source inputs_replaced_;

  std::vector<std::jthread> threads_;
};

}  // namespace cuglow::detail
