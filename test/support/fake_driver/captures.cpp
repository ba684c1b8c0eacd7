// Stream capture in global mode, and graphs that hold launches only. A graph is its own executable form.
#include <algorithm>
#include <utility>

#include "support/fake_driver/state.hpp"

namespace cuglow::fake {
namespace {

struct Graph : Object {
  std::vector<std::function<void(CUstream)>> launches;
};

CUstreamCaptureMode& thread_mode() {
  thread_local CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  return mode;
}

void provide_graphs() {
  PROVIDE(cuGraphInstantiateWithFlags, 11040, [](CUgraphExec* executable, CUgraph graph, unsigned long long) {
    *executable = reinterpret_cast<CUgraphExec>(&find<Graph>(graph));
  });
  PROVIDE(cuGraphLaunch, 10000, [](CUgraphExec graph, CUstream stream) {
    for (const auto& launch : find<Graph>(graph).launches) launch(stream);
  });
  PROVIDE(cuGraphDestroy, 10000, [](CUgraph graph) { find<Graph>(graph).destroyed = true; });
}

}  // namespace

bool is_capturing(CUstream stream) { return state().captures.contains(identity_of(stream)); }

void refuse_during_capture() {
  if (!state().captures.empty() && thread_mode() == CU_STREAM_CAPTURE_MODE_GLOBAL)
    violate(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "not allowed while a stream is captured");
}

void provide_captures() {
  provide_graphs();
  PROVIDE(cuStreamBeginCapture, 10010, [](CUstream stream, CUstreamCaptureMode) {
    progress_of(stream);
    state().captures[identity_of(stream)];
  });
  PROVIDE(cuStreamEndCapture, 10000, [](CUstream stream, CUgraph* handle) {
    if (!is_capturing(stream)) violate(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
    auto& graph = create<Graph>("graph");
    graph.launches = std::move(state().captures.extract(identity_of(stream)).mapped());
    *handle = reinterpret_cast<CUgraph>(&graph);
  });
  PROVIDE(cuStreamIsCapturing, 10000, [](CUstream stream, CUstreamCaptureStatus* status) {
    if (!is_capturing(stream)) progress_of(stream);
    *status = is_capturing(stream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  });
  // It sets a flag of the thread's, and cannot fail.
  const PFN_cuThreadExchangeStreamCaptureMode_v10010 exchange = [](CUstreamCaptureMode* mode) {
    std::swap(*mode, thread_mode());
    return CUDA_SUCCESS;
  };
  state().entry_points[{"cuThreadExchangeStreamCaptureMode", 10010}] = reinterpret_cast<void*>(exchange);
}

}  // namespace cuglow::fake
