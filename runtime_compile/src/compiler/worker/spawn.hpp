#pragma once

#include <string>
#include <vector>

#include "channel.hpp"

namespace cuglow::compiler {

/// Starts the server, and returns its control channel once it has loaded NVRTC from `libraries`. The server
/// is not a child of the host, which gets no SIGCHLD and has nothing to wait for. Throws std::runtime_error
/// with the reason if the system does not allow it.
Channel spawn_server(const std::vector<std::string>& libraries);

}  // namespace cuglow::compiler
