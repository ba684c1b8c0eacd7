#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <set>

#include "channel.hpp"
#include "protocol.hpp"

namespace cuglow::compiler {

/// The host's hold on one worker process. Dropping it kills the worker.
struct Worker {
  Channel jobs;
  Channel lifeline;
  /// Which of this process's servers it was forked from, counting from 1.
  std::uint64_t server = 0;
  /// The first use of a tool in a worker is much slower than the later ones.
  std::set<Tool> has_run{};

  /// Returns at once, and wakes a thread that is waiting for this worker.
  void kill() const noexcept {
    lifeline.hang_up();
    jobs.hang_up();
  }
};

/// The workers that are waiting for a job. It has no limit on those at work, so that no job can ever wait for
/// another. Any thread.
class WorkerPool {
 public:
  /// It lasts as long as the process. A forked child gets one of its own.
  static WorkerPool& of_this_process();

  /// The idle worker that is warmest for `tool`, or a new one. Throws std::runtime_error if none can be
  /// started.
  Worker take(Tool tool);
  void give_back(Worker worker);

  /// For a worker that has compiled `head` and waits for the rest of its text. Each owner has one, and only
  /// the last few are kept.
  void keep_waiting(const void* owner, NvrtcCall head, Worker worker);
  void kill_waiting(const void* owner);
  std::optional<Worker> take_waiting(const NvrtcCall& head);

  /// Starts a worker that warms up while it waits, unless one is idle already.
  void keep_a_spare();
  void kill_idle_workers();

 private:
  struct Waiting {
    const void* owner;
    NvrtcCall head;
    Worker worker;
  };

  Worker start_worker(const WorkerRequest& request);

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::optional<Channel> control_;
  std::uint64_t server_ = 0;
  /// The warmest is at the back.
  std::deque<Worker> idle_;
  /// The newest is at the back.
  std::deque<Waiting> waiting_;
};

}  // namespace cuglow::compiler
