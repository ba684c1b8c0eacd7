#pragma once

#include <cuglow/arguments.hpp>
#include <cuglow/launch_shape.hpp>
#include <cuglow/stream.hpp>

namespace cuglow {

using LaunchAttributes = std::span<const CUlaunchAttribute>;

/// A view of a kernel whose parameters are not checked. Valid while its module is; any thread may use it.
class Function {
 public:
  Function(const ContextRef& context, CUfunction handle) noexcept : context_(context), handle_(handle) {}

  [[nodiscard]] CUfunction handle() const noexcept { return handle_; }
  [[nodiscard]] int attribute(CUfunction_attribute which) const;
  void set_attribute(CUfunction_attribute which, int value) const;
  /// How many blocks of this shape one multiprocessor holds at once.
  [[nodiscard]] int resident_blocks(const LaunchShape& shape) const;

  /// Throws signature_mismatch if the count or a size differs. Drivers before 12.4 cannot tell.
  void check_signature(std::span<const ParameterType> signature) const;
  /// `attributes` are those of cuLaunchKernelEx, such as a cluster's size or a cooperative launch.
  void launch(const StreamRef& stream, const LaunchShape& shape, Arguments arguments,
              LaunchAttributes attributes = {}) const;

 private:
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

 private:
  Function function_;
};

}  // namespace cuglow
