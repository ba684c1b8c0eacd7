#pragma once

#include <stop_token>

#include "jobs.hpp"

namespace cuglow::compiler {

/// Runs a job in a worker, under the limits of worker_options(). It runs in this process if those options ask
/// for that, or if no worker can be started. After a stop request it returns at once with an empty output.
NvrtcOutput dispatch(const ToolFiles& files, const NvrtcCall& call, const std::stop_token& stop);

}  // namespace cuglow::compiler
