#pragma once

// A minimal compile is quicker for leaving out textures, surfaces, the runtime's types, and the bfloat16 and
// smaller floats that libcu++ pulls in. It is tried unless the source clearly needs those, and dropped if the
// errors suggest that it does.

#include <cuglow/diagnostic.hpp>

#include "nvrtc_call.hpp"
#include "request.hpp"

namespace cuglow::compiler {

NvrtcCall made_minimal(NvrtcCall call);
bool minimal_may_do(const Request& request);
bool minimal_may_explain(const Diagnostic& diagnostic);

}  // namespace cuglow::compiler
