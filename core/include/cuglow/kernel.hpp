#pragma once

#include <cuglow/arguments.hpp>
#include <cuglow/launch_mode.hpp>
#include <cuglow/stream.hpp>

#include <optional>
#include <string>

namespace cuglow {

/// Why the GPU would refuse a launch.
struct LaunchObstacle {
  std::string cause;
  /// What to do about it, with no full stop at the end.
  std::string remedy;
};

/// A view of a kernel whose parameters are not checked. Valid while its module is; any thread may use it.
class Function {
 public:
  Function(const ContextRef& context, CUfunction handle) noexcept : context_(context), handle_(handle) {}

  [[nodiscard]] CUfunction handle() const noexcept { return handle_; }
  [[nodiscard]] int attribute(CUfunction_attribute which) const;
  void set_attribute(CUfunction_attribute which, int value) const;
  /// How many blocks of this shape one multiprocessor holds at once.
  [[nodiscard]] int resident_blocks(const LaunchShape& shape) const;
  /// How many the whole GPU holds at once, which is the largest grid that a cooperative launch may have.
  [[nodiscard]] int cooperative_blocks(const LaunchShape& shape) const;
  /// What would keep this kernel from being launched so, if anything. It launches nothing.
  [[nodiscard]] std::optional<LaunchObstacle> obstacle_to(const LaunchShape& shape,
                                                          const LaunchMode& mode = {}) const;

  /// Throws signature_mismatch if the count or a size differs. Drivers before 12.4 cannot tell.
  void check_signature(std::span<const ParameterType> signature) const;
  /// Throws invalid_argument, with what obstacle_to() finds, if the launch does not fit the kernel or the
  /// GPU.
  void launch(const StreamRef& stream, const LaunchShape& shape, Arguments arguments,
              LaunchAttributes attributes = {}) const;
  /// Makes a kernel node of an executable graph launch this kernel from the next replay on. The node keeps
  /// its attributes. The module must stay loaded for as long as the executable graph refers to it.
  void set_node(CUgraphExec executable, CUgraphNode node, const LaunchShape& shape,
                Arguments arguments) const;

 private:
  [[nodiscard]] std::optional<LaunchObstacle> obstacle_to_clusters(const LaunchShape& shape,
                                                                   const LaunchMode& mode) const;

  ContextRef context_;
  CUfunction handle_;
};

/// A Function with the parameter types that the host passes.
template <class... Parameters>
class Kernel {
 public:
  explicit Kernel(const Function& function) : function_(function) {
    function.check_signature(signature_of<Parameters...>);
  }

  [[nodiscard]] const Function& function() const noexcept { return function_; }

  void launch(const StreamRef& stream, const LaunchShape& shape,
              const Argument<Parameters>&... arguments) const {
    function_.launch(stream, shape, PackedArguments<sizeof...(Parameters)>{arguments...});
  }
  void launch(const StreamRef& stream, const LaunchShape& shape, const LaunchMode& mode,
              const Argument<Parameters>&... arguments) const {
    function_.launch(stream, shape, PackedArguments<sizeof...(Parameters)>{arguments...},
                     ModeAttributes{mode});
  }

 private:
  Function function_;
};

}  // namespace cuglow
