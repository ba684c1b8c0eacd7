#pragma once

#include <cuglow/kernel.hpp>

#include <memory>
#include <utility>

namespace cuglow {

namespace detail {
struct Binding;
}

/// A kernel of a LiveProgram, in whichever build is running. It is used under the same rule as its program:
/// one thread at a time for the program and all its kernels. Copies are the same kernel. It may outlive the
/// program, and is then never ready.
class LiveFunction {
 public:
  /// Never ready, until it is assigned to.
  LiveFunction() = default;

  /// The kernel in the running build, or null if that has none that fits. Valid until the next poll().
  /// It is for queries: launch through the LiveFunction, so that the program knows of the work.
  [[nodiscard]] const Function* current() const noexcept;
  [[nodiscard]] bool ready() const noexcept { return current() != nullptr; }

  /// Holds for later builds too.
  void set_attribute(CUfunction_attribute which, int value) const;

  /// Returns false, and launches nothing, while the kernel is not ready; poll() says why. The program may
  /// use a borrowed `stream` again at its next swap, unless LiveProgram::forget is called.
  bool launch(const StreamRef& stream, const LaunchShape& shape, Arguments arguments,
              LaunchAttributes attributes = {}) const;

 private:
  friend class LiveProgram;
  explicit LiveFunction(std::shared_ptr<detail::Binding> binding) noexcept : binding_(std::move(binding)) {}

  std::shared_ptr<detail::Binding> binding_;
};

/// A LiveFunction with the parameter types that the host passes.
template <class... Parameters>
class LiveKernel : public LiveFunction {
 public:
  LiveKernel() = default;

  bool launch(const StreamRef& stream, const LaunchShape& shape,
              const Argument<Parameters>&... arguments) const {
    return LiveFunction::launch(stream, shape, PackedArguments<sizeof...(Parameters)>{arguments...});
  }

 private:
  friend class LiveProgram;
  explicit LiveKernel(LiveFunction function) noexcept : LiveFunction(std::move(function)) {}
};

}  // namespace cuglow
