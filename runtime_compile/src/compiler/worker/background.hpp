#pragma once

// In the host's own process a job cannot be killed: NVRTC looks for a cancel only between its passes, and
// nvJitLink never. So the job runs on a thread of its own, which the caller can walk away from. Those
// libraries crash if their exit handlers run under a job, so the process waits for all jobs before it exits.

#include <functional>
#include <stop_token>

namespace cuglow::compiler {

/// False if `stop` came first. `work` may then still be running, so it must own all that it uses. Its token
/// asks it to give up, after `stop` or at exit. Once the process is exiting, `work` is not started at all.
bool run_until_stopped(std::function<void(const std::stop_token&)> work, const std::stop_token& stop);

}  // namespace cuglow::compiler
