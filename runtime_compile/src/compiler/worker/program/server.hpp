#pragma once

#include <sys/types.h>

#include "compiler/worker/channel.hpp"

namespace cuglow::compiler {

/// The server's life: it forks workers, kills them and reports their ends, until the host is gone. No worker
/// is left when it returns.
void serve_workers(Channel control, pid_t host);

}  // namespace cuglow::compiler
