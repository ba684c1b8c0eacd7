#pragma once

#include <stop_token>

#include "jobs.hpp"

namespace cuglow::compiler {

/// WorkerOptions::cores, or what its default stands for.
unsigned usable_cores();

/// Runs a job in a worker, under the limits of worker_options(). It runs in this process if those options ask
/// for that, or if no worker can be started. After a stop request it returns at once with an empty output.
NvrtcOutput dispatch(const ToolFiles& files, const NvrtcCall& call, const std::stop_token& stop);

/// Starts a compile whose text is still to be completed, in a worker that then waits. It returns at once. The
/// worker replaces the one that `owner` had waiting.
void dispatch_head(const ToolFiles& files, NvrtcCall head, const void* owner);
/// Completes such a compile. Empty if no worker is waiting with exactly this head.
std::optional<NvrtcOutput> dispatch_rest(const ToolFiles& files, const NvrtcCall& head,
                                         const std::string& rest, const std::stop_token& stop);

}  // namespace cuglow::compiler
