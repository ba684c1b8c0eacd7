#include <cuglow/context.hpp>

#include <cuglow/driver.hpp>
#include <cuglow/error.hpp>

#include <utility>

namespace cuglow {

bool ContextRef::alive() const noexcept {
  unsigned long long id = 0;
  return handle_ && driver().cuCtxGetId.attempt(handle_, &id) == CUDA_SUCCESS && id == id_;
}

Context Context::primary(int ordinal) { return primary(Device::at(ordinal)); }

Context Context::primary(Device device) {
  ContextRef retained;
  retained.device_ = device;
  driver().cuDevicePrimaryCtxRetain(&retained.handle_, device.handle());
  Context context{retained};
  driver().cuCtxGetId(context.handle(), &context.view_.id_);
  return context;
}

ContextRef Context::borrow(CUcontext handle) {
  if (!handle) {
    throw Error{ErrorCode::invalid_argument, "Context::borrow", "there is no CUDA context to borrow",
                "Let the host create its context first, or use Context::primary"};
  }
  ContextRef context;
  context.handle_ = handle;
  driver().cuCtxGetId(handle, &context.id_);
  const ContextScope scope{context};
  CUdevice device = 0;
  driver().cuCtxGetDevice(&device);
  context.device_ = Device{device};
  return context;
}

ContextRef Context::borrow_current() {
  CUcontext current = nullptr;
  driver().cuCtxGetCurrent(&current);
  return borrow(current);
}

Context::Context(Context&& other) noexcept : view_(std::exchange(other.view_, {})) {}

Context& Context::operator=(Context&& other) noexcept {
  Context taken{std::move(other)};
  std::swap(view_, taken.view_);
  return *this;
}

Context::~Context() {
  if (handle()) driver().cuDevicePrimaryCtxRelease.attempt(device().handle());
}

ContextScope::ContextScope(const ContextRef& context) : ContextScope(context, std::nothrow) {
  if (!*this) throw_driver_error(result_, "making the context current");
}

ContextScope::ContextScope(const ContextRef& context, std::nothrow_t) noexcept {
  if (!context.alive()) return;
  CUcontext current = nullptr;
  result_ = driver().cuCtxGetCurrent.attempt(&current);
  if (result_ != CUDA_SUCCESS || current == context.handle()) return;
  result_ = driver().cuCtxPushCurrent.attempt(context.handle());
  pushed_ = result_ == CUDA_SUCCESS;
}

ContextScope::~ContextScope() {
  CUcontext popped = nullptr;
  if (pushed_) driver().cuCtxPopCurrent.attempt(&popped);
}

}  // namespace cuglow
