#pragma once

#include <cuda.h>
#include <cuglow/device.hpp>

#include <new>

namespace cuglow {

/// A view of a CUDA context. It can tell when the context has been destroyed or reset, after which all that
/// was made in it throws context_lost and destructs quietly. Any thread may use it.
class ContextRef {
 public:
  ContextRef() = default;

  [[nodiscard]] CUcontext handle() const noexcept { return handle_; }
  [[nodiscard]] Device device() const noexcept { return device_; }
  [[nodiscard]] bool alive() const noexcept;

  friend bool operator==(const ContextRef&, const ContextRef&) = default;

 private:
  friend class Context;

  CUcontext handle_ = nullptr;
  // The driver reuses handles, but never ids.
  unsigned long long id_ = 0;
  Device device_{0};
};

/// A share in a device's primary context, which is also the one that the CUDA runtime uses. Keep it for as
/// long as what is made in it: the driver destroys the context with its last share.
/// None of these functions changes the thread's current context.
class Context {
 public:
  static Context primary(int ordinal = 0);
  static Context primary(Device device);
  /// The primary context of the GPU that runs the calling thread's GL context.
  /// Throws no_gl_context or gl_cannot_share.
  static Context for_current_gl();

  /// The host's own context. cuglow never resets, synchronises or destroys it.
  static ContextRef borrow(CUcontext handle);
  static ContextRef borrow_current();

  Context(Context&& other) noexcept;
  Context& operator=(Context&& other) noexcept;
  ~Context();

  [[nodiscard]] CUcontext handle() const noexcept { return view_.handle(); }
  [[nodiscard]] Device device() const noexcept { return view_.device(); }
  [[nodiscard]] bool alive() const noexcept { return view_.alive(); }

  operator const ContextRef&() const& noexcept { return view_; }
  /// A temporary would take the context with it: give it a name first.
  operator const ContextRef&() const&& = delete;

  friend bool operator==(const Context&, const Context&) = default;

 private:
  explicit Context(ContextRef retained) noexcept : view_(retained) {}

  ContextRef view_;
};

/// Makes a context current on this thread, and puts the previous one back at the end of the scope.
/// cuglow does this itself; a host needs it only for its own driver calls.
class [[nodiscard]] ContextScope {
 public:
  explicit ContextScope(const ContextRef& context);
  /// For destructors: check the scope with `bool`.
  ContextScope(const ContextRef& context, std::nothrow_t) noexcept;
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

  explicit operator bool() const noexcept { return result_ == CUDA_SUCCESS; }

 private:
  CUresult result_ = CUDA_ERROR_CONTEXT_IS_DESTROYED;
  bool pushed_ = false;
};

}  // namespace cuglow
