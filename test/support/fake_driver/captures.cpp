// Stream capture in global mode, and graphs that hold launches only. A graph is its own executable form.
#include <algorithm>
#include <utility>

#include "support/fake_driver/state.hpp"

namespace cuglow::fake {
namespace {

struct UserObject : Object {
  void* pointer = nullptr;
  CUhostFn destroy = nullptr;
};

struct Graph : Object {
  std::vector<std::function<void(CUstream)>> launches;
  /// The graph holds the only reference to each.
  std::vector<UserObject*> user_objects;
};

/// The graph that each stream is being captured into.
std::map<CUstream, Graph*>& graphs_in_making() {
  static auto* const graphs = new std::map<CUstream, Graph*>;
  return *graphs;
}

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
  PROVIDE(cuGraphDestroy, 10000, [](CUgraph handle) {
    auto& graph = find<Graph>(handle);
    graph.destroyed = true;
    for (UserObject* object : graph.user_objects) {
      object->destroyed = true;
      object->destroy(object->pointer);
    }
  });
  PROVIDE(cuUserObjectCreate, 11030, [](CUuserObject* handle, void* pointer, CUhostFn destroy, auto...) {
    auto& object = create<UserObject>("user object");
    object.pointer = pointer;
    object.destroy = destroy;
    *handle = reinterpret_cast<CUuserObject>(&object);
  });
  PROVIDE(cuGraphRetainUserObject, 11030, [](CUgraph graph, CUuserObject object, auto...) {
    find<Graph>(graph).user_objects.push_back(&find<UserObject>(object));
  });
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
    graphs_in_making()[identity_of(stream)] = &create<Graph>("graph");
  });
  PROVIDE(cuStreamEndCapture, 10000, [](CUstream stream, CUgraph* handle) {
    if (!is_capturing(stream)) violate(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
    Graph& graph = *graphs_in_making().extract(identity_of(stream)).mapped();
    graph.launches = std::move(state().captures.extract(identity_of(stream)).mapped());
    *handle = reinterpret_cast<CUgraph>(&graph);
  });
  PROVIDE(cuStreamIsCapturing, 10000, [](CUstream stream, CUstreamCaptureStatus* status) {
    if (!is_capturing(stream)) progress_of(stream);
    *status = is_capturing(stream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  });
  PROVIDE(cuStreamGetCaptureInfo, 11030,
          [](CUstream stream, CUstreamCaptureStatus* status, cuuint64_t*, CUgraph* graph, auto...) {
            *status = is_capturing(stream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
            if (is_capturing(stream))
              *graph = reinterpret_cast<CUgraph>(graphs_in_making().at(identity_of(stream)));
          });
  // It sets a flag of the thread's, and cannot fail.
  const PFN_cuThreadExchangeStreamCaptureMode_v10010 exchange = [](CUstreamCaptureMode* mode) {
    std::swap(*mode, thread_mode());
    return CUDA_SUCCESS;
  };
  state().entry_points[{"cuThreadExchangeStreamCaptureMode", 10010}] = reinterpret_cast<void*>(exchange);
}

}  // namespace cuglow::fake
