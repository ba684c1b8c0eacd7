#pragma once

#include "compiler/worker/channel.hpp"
#include "compiler/worker/protocol.hpp"

namespace cuglow::compiler {

/// A worker's life: it runs one job after another until the host hangs up.
void serve_jobs(const Channel& jobs, const WorkerRequest& request);

}  // namespace cuglow::compiler
