// Copies take effect at once. Launches count as in flight until the host has seen them finish.
#include <algorithm>

#include "support/fake_driver/state.hpp"

namespace cuglow::fake {
namespace {

struct Stream : Object {};

struct Event : Object {
  Progress after;
  bool timing = false;
};

void query(const Progress& work) {
  if (state().work_held && !has_finished(work)) throw Refusal{CUDA_ERROR_NOT_READY};
  merge(state().finished, work);
}

bool is_default(CUstream stream) {
  return !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

void provide_events() {
  PROVIDE(cuEventCreate, 2000, [](CUevent* handle, unsigned flags) {
    auto& event = create<Event>("event");
    event.timing = (flags & CU_EVENT_DISABLE_TIMING) == 0;
    *handle = reinterpret_cast<CUevent>(&event);
  });
  PROVIDE(cuEventDestroy, 4000, [](CUevent event) { find<Event>(event).destroyed = true; });
  PROVIDE(cuEventRecord, 2000,
          [](CUevent event, CUstream stream) { find<Event>(event).after = progress_of(stream); });
  PROVIDE(cuEventQuery, 2000, [](CUevent event) { query(find<Event>(event).after); });
  PROVIDE(cuEventSynchronize, 2000, [](CUevent event) { merge(state().finished, find<Event>(event).after); });
  PROVIDE(cuEventElapsedTime, 2000, [](float* milliseconds, CUevent start, CUevent end) {
    if (!find<Event>(start).timing || !find<Event>(end).timing) throw Refusal{CUDA_ERROR_INVALID_HANDLE};
    query(find<Event>(end).after);
    *milliseconds = 1;
  });
}

}  // namespace

Progress& progress_of(CUstream stream) {
  if (!is_default(stream)) find<Stream>(stream);
  return state().queued[stream];
}

void merge(Progress& into, const Progress& from) {
  for (const auto& [stream, launches] : from) into[stream] = std::max(into[stream], launches);
}

bool has_finished(const Progress& work) {
  return std::ranges::all_of(work,
                             [](const auto& entry) { return state().finished[entry.first] >= entry.second; });
}

void provide_streams() {
  provide_events();
  PROVIDE(cuStreamCreate, 2000, [](CUstream* handle, unsigned) {
    *handle = reinterpret_cast<CUstream>(&create<Stream>("stream"));
  });
  PROVIDE(cuStreamDestroy, 4000, [](CUstream stream) { find<Stream>(stream).destroyed = true; });
  PROVIDE(cuStreamGetCtx, 9020, [](CUstream stream, CUcontext* context) {
    *context = reinterpret_cast<CUcontext>(is_default(stream) ? context_stack().back()
                                                              : state().objects.at(stream)->context);
  });
  PROVIDE(cuStreamIsCapturing, 10000, [](CUstream stream, CUstreamCaptureStatus* status) {
    progress_of(stream);
    *status = CU_STREAM_CAPTURE_STATUS_NONE;
  });
  // It sets a flag of the thread's, and cannot fail.
  const PFN_cuThreadExchangeStreamCaptureMode_v10010 exchange = [](CUstreamCaptureMode*) {
    return CUDA_SUCCESS;
  };
  state().entry_points[{"cuThreadExchangeStreamCaptureMode", 10010}] = reinterpret_cast<void*>(exchange);
  PROVIDE(cuStreamQuery, 2000, [](CUstream stream) { query(progress_of(stream)); });
  PROVIDE(cuStreamSynchronize, 2000, [](CUstream stream) { merge(state().finished, progress_of(stream)); });
  PROVIDE(cuStreamWaitEvent, 3020, [](CUstream stream, CUevent event, unsigned) {
    merge(progress_of(stream), find<Event>(event).after);
  });
}

}  // namespace cuglow::fake
