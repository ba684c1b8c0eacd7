#include "dispatch.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "compiler/system.hpp"
#include "in_process.hpp"
#include "pool.hpp"

namespace cuglow::compiler {
namespace {

/// A worker that has grown past this is not kept, so that one large job does not cost memory for good.
constexpr std::size_t max_idle_worker_memory = std::size_t{768} << 20U;
/// How long the server may take to say how a worker ended.
constexpr std::chrono::seconds obituary_wait{5};

constexpr const char* runaway_advice =
    "Look for a macro, a template or an unrolled loop that grows without end";

Deadline deadline_after(Milliseconds limit) {
  const Milliseconds year = std::chrono::years{1};
  return Deadline::clock::now() + std::chrono::duration_cast<Deadline::duration>(std::min(limit, year));
}

/// One job on its way through a worker.
class RemoteJob {
 public:
  RemoteJob(const ToolFiles& files, const NvrtcCall& call, const WorkerOptions& limits)
      : files_(files), call_(call), limits_(limits) {}

  /// Empty if the job found no worker to run it.
  std::optional<NvrtcOutput> run(const std::stop_token& stop) {
    WorkerPool& pool = WorkerPool::of_this_process();
    Worker worker;
    try {
      worker = pool.take();
    } catch (const std::runtime_error&) {
      return std::nullopt;  // why_no_workers() gives the reason.
    }
    std::optional<Reply> reply = exchange(pool, worker, stop);
    if (!reply) {
      std::optional<NvrtcOutput> output = stop.stop_requested() ? NvrtcOutput{} : explain_silence(worker);
      worker.kill();
      return output;
    }
    reply->output.nvrtc_instance = worker.server;
    if (stop.stop_requested() ||
        reply->peak_memory > std::min(max_idle_worker_memory, limits_.memory_limit)) {
      worker.kill();
    } else {
      pool.give_back(std::move(worker));
    }
    return std::move(reply->output);
  }

 private:
  std::optional<Reply> exchange(WorkerPool& pool, const Worker& worker, const std::stop_token& stop) {
    const std::stop_callback cancel{stop, [&] { worker.kill(); }};
    const Order order{files_, absolute_path({}).string(), limits_.memory_limit};
    std::vector<int> attached;
    if (call_.precompiled) attached.push_back(call_.precompiled->number());
    deadline_ = deadline_after(limits_.time_limit);
    if (!worker.jobs.send(RecordWriter{}(order).bytes(), attached, deadline_) ||
        !worker.jobs.send(RecordWriter{}(call_).bytes(), {}, deadline_)) {
      return std::nullopt;
    }
    // Cancelling kills this worker, and the job that overtakes this one should then find another that is
    // warm.
    if (stop.stop_possible()) pool.keep_a_spare();
    const std::optional<Message> message = worker.jobs.receive(deadline_);
    return message ? RecordReader::read<Reply>(message->bytes) : std::nullopt;
  }

  /// Empty if the server has gone or could not fork, which is no fault of this job.
  [[nodiscard]] std::optional<NvrtcOutput> explain_silence(const Worker& worker) const {
    if (Deadline::clock::now() >= deadline_) {
      return aborted(
          Abort::over_limit,
          fmt::format("was stopped at its time limit of {:g} s. {}, or raise CUGLOW_COMPILE_SECONDS",
                      limits_.time_limit.count() / 1000, runaway_advice));
    }
    const std::optional<Message> obituary = worker.lifeline.receive(Deadline::clock::now() + obituary_wait);
    const std::optional<int> status = obituary ? RecordReader::read<int>(obituary->bytes) : std::nullopt;
    if (!status) return std::nullopt;
    return explain_end(*status);
  }

  [[nodiscard]] NvrtcOutput explain_end(int status) const {
    if (WIFEXITED(status) && WEXITSTATUS(status) == memory_limit_status) {
      return aborted(Abort::over_limit,
                     fmt::format("was stopped at its memory limit of {} MB. {}, or raise CUGLOW_COMPILE_MB",
                                 limits_.memory_limit >> 20U, runaway_advice));
    }
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
      return aborted(Abort::over_limit, "was killed, perhaps because the machine ran out of memory");
    }
    const std::string how = WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                                : fmt::format("exit status {}", WEXITSTATUS(status));
    return aborted(Abort::crashed,
                   fmt::format("crashed ({}). Very deeply nested code can overflow its stack; "
                               "otherwise try another version of the CUDA toolkit",
                               how));
  }

  [[nodiscard]] NvrtcOutput aborted(Abort kind, const std::string& what_happened) const {
    const char* const tool = files_.tool == Tool::nvrtc ? "NVRTC" : "nvJitLink";
    return aborted_job(call_, fmt::format("{} {}", tool, what_happened), kind);
  }

  const ToolFiles& files_;
  const NvrtcCall& call_;
  const WorkerOptions& limits_;
  Deadline deadline_;
};

}  // namespace

NvrtcOutput dispatch(const ToolFiles& files, const NvrtcCall& call, const std::stop_token& stop) {
  if (stop.stop_requested()) return {};
  const WorkerOptions options = worker_options();
  // If the server has been killed, a second try starts another.
  for (int tries = options.in_process ? 0 : 2; tries > 0; --tries) {
    if (std::optional<NvrtcOutput> output = RemoteJob{files, call, options}.run(stop))
      return std::move(*output);
  }
  return run_in_process(files, call, stop);
}

}  // namespace cuglow::compiler
