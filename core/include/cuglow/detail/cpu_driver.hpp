// What the CPU's driver offers beyond the Driver API. It is a library of its own, so only plain data crosses.
#pragma once

#include <cuda.h>

#include <cstdint>

namespace cuglow::detail {

/// Why the driver refused a call or stopped a kernel.
struct CpuReport {
  enum class Kind : std::uint8_t { refusal, unsupported_code, fault, out_of_time_or_stack };

  Kind kind = Kind::refusal;
  CUresult result = CUDA_SUCCESS;
  /// Empty for a line of the PTX.
  const char* file = "";
  /// 0 if the report is about no line.
  int line = 0;
  const char* message = "";
};

struct CpuDriver {
  /// The last one that a call on this thread gave with its result, or null. It is valid until the thread's
  /// next call to the driver.
  const CpuReport* (*last_report)();
  void (*check_races)(bool enabled);
  /// From now on, a fault in one of the module's kernels fails no call. The module keeps the first for
  /// fault_of, and its kernels then return at once. Each block may run for `nanoseconds`, if that is longer
  /// than usual.
  void (*watch)(CUmodule module, std::int64_t nanoseconds);
  /// Null while there is none. It lives as long as the module. This neither waits nor allocates.
  const CpuReport* (*fault_of)(CUmodule module);
};

/// The function that returns the CpuDriver. The number changes whenever these structs do.
inline constexpr const char* cpu_driver_symbol = "cuglow_cpu_driver_1";

/// Null if the driver is a GPU's. It opens the driver, as driver() does.
const CpuDriver* cpu_driver();

}  // namespace cuglow::detail
