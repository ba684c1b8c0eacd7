#include <cuglow/stream.hpp>

#include <cuglow/error.hpp>

namespace cuglow {
namespace {

template <class Query, class Handle>
bool finished(const ContextRef& context, const Query& query, Handle handle) {
  const ContextScope scope{context};
  const CUresult result = query.attempt(handle);
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY) throw_driver_error(result, query.name);
  return result == CUDA_SUCCESS;
}

}  // namespace

void StreamRef::synchronize() const {
  const ContextScope scope{context_};
  driver().cuStreamSynchronize(handle_);
}

bool StreamRef::idle() const { return finished(context_, driver().cuStreamQuery, handle_); }

void StreamRef::wait_for(const Event& event) const {
  const ContextScope scope{context_};
  driver().cuStreamWaitEvent(handle_, event.handle(), 0);
}

Stream::Stream(const ContextRef& context) : owned_(std::make_shared<detail::OwnedStream>()) {
  const ContextScope scope{context};
  CUstream handle = nullptr;
  driver().cuStreamCreate(&handle, CU_STREAM_NON_BLOCKING);
  owned_->stream = {context, handle};
}

Stream& Stream::operator=(Stream&& other) noexcept {
  Stream taken{std::move(other)};
  std::swap(owned_, taken.owned_);
  return *this;
}

Stream::~Stream() {
  if (owned_) owned_->has_owner = false;
}

StreamRef Stream::borrow(const ContextRef& context, CUstream handle) {
  const ContextScope scope{context};
  CUcontext owner = nullptr;
  driver().cuStreamGetCtx(handle, &owner);
  if (owner != context.handle()) {
    throw Error{ErrorCode::wrong_context, "Stream::borrow", "the stream belongs to another CUDA context",
                "Borrow the context that the stream was created in"};
  }
  return {context, handle, nullptr};
}

Event::Event(const ContextRef& context, Timing timing) {
  const ContextScope scope{context};
  CUevent handle = nullptr;
  driver().cuEventCreate(&handle, timing == Timing::on ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
  event_ = {context, handle};
}

void Event::record(const StreamRef& stream) {
  const ContextScope scope{event_.context()};
  driver().cuEventRecord(handle(), stream.handle());
}

bool Event::done() const { return finished(event_.context(), driver().cuEventQuery, handle()); }

void Event::synchronize() const {
  const ContextScope scope{event_.context()};
  driver().cuEventSynchronize(handle());
}

std::chrono::duration<double, std::milli> Event::since(const Event& start) const {
  const ContextScope scope{event_.context()};
  float milliseconds = 0;
  driver().cuEventElapsedTime(&milliseconds, start.handle(), handle());
  return std::chrono::duration<float, std::milli>{milliseconds};
}

}  // namespace cuglow
