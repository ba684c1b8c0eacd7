#pragma once

#include <cuglow/detail/cpu_driver.hpp>
#include <cuglow/module.hpp>

#include <chrono>

namespace cuglow::detail {

/// The CPU device checks every kernel, guarded or not. This takes the faults of one module's kernels away
/// from the host's synchronisations, so that a program can recover from them as from the guard's. On a GPU it
/// is empty.
class DeviceWatch {
 public:
  /// The device's time limit starts where the guard's budget ends.
  DeviceWatch(const Module& module, std::chrono::nanoseconds guard_budget)
      : cpu_(cpu_driver()), module_(module.handle()) {
    if (cpu_) cpu_->watch(module_, guard_budget.count());
  }

  explicit operator bool() const noexcept { return cpu_ != nullptr; }
  /// Null while there is none. It lives as long as the module.
  [[nodiscard]] const CpuReport* fault() const noexcept { return cpu_ ? cpu_->fault_of(module_) : nullptr; }

 private:
  const CpuDriver* cpu_;
  CUmodule module_;
};

}  // namespace cuglow::detail
