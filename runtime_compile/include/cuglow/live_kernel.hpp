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

  /// The largest grid that a cooperative launch with that block and shared memory may have, or 0 while the
  /// kernel is not ready. If the host asks before each launch, an edit may lower the answer.
  [[nodiscard]] unsigned cooperative_blocks(const LaunchShape& shape) const;

  /// Returns false, and launches nothing, while the kernel is not ready; poll() says why. The program may
  /// use a borrowed `stream` again at its next swap, unless LiveProgram::forget is called. A graph that
  /// captures the launch keeps this build loaded for as long as it lives. Throws invalid_argument for a
  /// launch that does not fit the kernel or the GPU, such as a plain one of a kernel that syncs its grid.
  bool launch(const StreamRef& stream, const LaunchShape& shape, Arguments arguments,
              LaunchAttributes attributes = {}) const;

  /// For a host that updates its graphs itself instead of through LiveProgram::follow. It makes a node of the
  /// executable graph launch the running build's kernel, or returns false if that is not ready. `mode` is the
  /// one that the node has. Hold LiveProgram::keep_build() for as long as the node stays so, and call
  /// LiveProgram::before_replay before each replay.
  bool set_node(CUgraphExec executable, CUgraphNode node, const LaunchShape& shape, Arguments arguments,
                const LaunchMode& mode = {}) const;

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
  bool launch(const StreamRef& stream, const LaunchShape& shape, const LaunchMode& mode,
              const Argument<Parameters>&... arguments) const {
    return LiveFunction::launch(stream, shape, PackedArguments<sizeof...(Parameters)>{arguments...},
                                ModeAttributes{mode});
  }

 private:
  friend class LiveProgram;
  explicit LiveKernel(LiveFunction function) noexcept : LiveFunction(std::move(function)) {}
};

}  // namespace cuglow
