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
  // For the small floats these are more than a shortcut: a test of their macros, or a trait of the bfloat16
  // that cuda_fp16.h declares, would be wrong with no error.
  constexpr std::string_view signs[] = {
      "tex1D",       "tex2D",       "tex3D",     "texCubemap", "surf1D", "surf2D", "surf3D", "surfCubemap",
      "cudaTexture", "cudaSurface", "cudaError", "cub/",       "mma.h",  "bf16",   "BF16",   "bfloat",
      "fp8",         "FP8",         "fp6",       "FP6",        "fp4",    "FP4"};
  return nvrtc().at_least(12, 4) && !request.mentions_any(signs);
}

bool minimal_may_explain(const Diagnostic& diagnostic) {
  if (diagnostic.severity != Severity::error || !unopened_header(diagnostic).empty()) return false;
  const std::string_view name = between(diagnostic.message, "\"", "\"");
  for (const char* start : {"cuda", "CU", "tex", "surf", "make_cuda"}) {
    if (name.starts_with(start)) return true;
  }
  return is_in_toolkit(diagnostic);
}

}  // namespace cuglow::compiler
