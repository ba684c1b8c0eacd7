#include "minimal.hpp"

#include <algorithm>

#include "advice.hpp"
#include "text.hpp"
#include "toolkit.hpp"

namespace cuglow::compiler {

NvrtcCall made_minimal(NvrtcCall call) {
  // The last is cuda_bf16.h's include guard, so that a header which brings those floats in unseen is an
  // error.
  call.options.insert(call.options.end(), {"--minimal", "-DCCCL_DISABLE_BF16_SUPPORT", "-D__CUDA_BF16_H__"});
  return call;
}

bool minimal_may_do(const Request& request) {
  // "bfloat" is more than a shortcut: cuda_fp16.h declares the type, so traits of it would be wrong with no
  // error.
  constexpr const char* signs[] = {"tex1D",     "tex2D",       "tex3D",       "texCubemap",  "surf1D",
                                   "surf2D",    "surf3D",      "surfCubemap", "cudaTexture", "cudaSurface",
                                   "cudaError", "cub/",        "mma.h",       "bf16",        "bfloat",
                                   "fp8",       "_TYPES_EXIST"};
  return nvrtc().at_least(12, 4) &&
         std::ranges::none_of(signs, [&](const char* sign) { return request.mentions(sign); });
}

bool minimal_may_explain(const Diagnostic& diagnostic) {
  if (diagnostic.severity != Severity::error || !unopened_header(diagnostic).empty()) return false;
  const std::string_view name = between(diagnostic.message, "\"", "\"");
  for (const char* start : {"cuda", "CU", "tex", "surf", "make_cuda", "__nv_", "__NV_"}) {
    if (name.starts_with(start)) return true;
  }
  return is_in_toolkit(diagnostic);
}

}  // namespace cuglow::compiler
