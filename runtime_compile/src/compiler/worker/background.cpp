#include "background.hpp"

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <memory>
#include <mutex>
#include <set>
#include <thread>

namespace cuglow::compiler {
namespace {

struct BackgroundJob {
  std::stop_source abandoned;
  std::exception_ptr failure;
};

struct BackgroundJobs {
  std::mutex mutex;
  std::condition_variable_any changed;
  std::set<std::shared_ptr<BackgroundJob>> running;
};

BackgroundJobs& background_jobs() {
  // Never destroyed, since it is needed most while the process exits.
  static auto* const jobs = new BackgroundJobs;
  return *jobs;
}

/// The process that has started jobs. A forked child inherits the list of them, but not their threads.
std::atomic<pid_t> process_with_jobs = 0;
std::atomic<bool> is_process_exiting = false;

void finish_jobs_for_good() {
  // Even if there has been no job so far, another thread may be about to start the first.
  is_process_exiting = true;
  if (process_with_jobs != getpid()) return;
  BackgroundJobs& jobs = background_jobs();
  std::unique_lock lock{jobs.mutex};
  for (const auto& job : jobs.running) job->abandoned.request_stop();
  jobs.changed.wait(lock, [&] { return jobs.running.empty(); });
}

/// Exit handlers run newest first, and NVRTC adds its own in the middle of a job, so no atexit handler of
/// ours is sure to run before them. The exiting thread's thread_local objects are destroyed earlier than any.
struct MainThreadExit {
  ~MainThreadExit() { finish_jobs_for_good(); }
};

[[maybe_unused]] const bool watches_main_thread = []() noexcept {
  if (gettid() != getpid()) return false;
  thread_local const MainThreadExit watcher;
  return true;
}();

}  // namespace

bool run_until_stopped(std::function<void(const std::stop_token&)> work, const std::stop_token& stop) {
  if (stop.stop_requested()) return false;
  process_with_jobs = getpid();
  BackgroundJobs& jobs = background_jobs();
  std::unique_lock lock{jobs.mutex};
  if (is_process_exiting) return true;

  const auto job = std::make_shared<BackgroundJob>();
  std::thread{[&jobs, job, work = std::move(work)] {
    try {
      work(job->abandoned.get_token());
    } catch (...) {
      job->failure = std::current_exception();
    }
    // For an exit on another thread. It is added again after each job, to come before those that the job
    // added.
    std::atexit(finish_jobs_for_good);
    const std::lock_guard finishing{jobs.mutex};
    jobs.running.erase(job);
    jobs.changed.notify_all();
  }}.detach();
  jobs.running.insert(job);

  if (!jobs.changed.wait(lock, stop, [&] { return !jobs.running.contains(job); })) {
    job->abandoned.request_stop();
    return false;
  }
  if (job->failure) std::rethrow_exception(job->failure);
  return true;
}

}  // namespace cuglow::compiler
