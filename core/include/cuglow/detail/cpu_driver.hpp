// What the CPU's driver offers beyond the Driver API. It is a library of its own, so only plain data crosses.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <exception>

namespace cuglow::detail {

/// Why the driver refused a call or stopped a kernel.
struct CpuReport {
  enum class Kind : std::uint8_t { refusal, unsupported_code, fault };

  Kind kind = Kind::refusal;
  CUresult result = CUDA_SUCCESS;
  /// Empty for a line of the PTX.
  const char* file = "";
  /// 0 if the report is about no line.
  int line = 0;
  const char* message = "";
};

struct CpuDriver {
  /// About this thread's last call that failed, or null if the result says all. It is valid until the
  /// thread's next failure.
  const CpuReport* (*last_report)();
  void (*check_races)(bool enabled);
  /// From now on, a fault in one of the module's kernels fails no call. The module keeps the first for
  /// fault_of, and its kernels then return at once. A block may run `nanoseconds` longer than usual.
  void (*watch)(CUmodule module, std::int64_t nanoseconds);
  /// Null while there is none. It lives as long as the module. This waits for no kernel.
  const CpuReport* (*fault_of)(CUmodule module);
  /// The next synchronisation returns the fault that was this thread's last failure once more.
  void (*postpone_fault)();
  /// As cuMemAlloc, with no other allocation within `clearance` bytes on either side.
  CUresult (*allocate_apart)(CUdeviceptr* address, std::size_t bytes, std::size_t clearance);
  CUresult (*abandon_launches)(CUstream stream);
};

/// The function that returns the CpuDriver. The number changes whenever these structs do.
inline constexpr const char* cpu_driver_symbol = "cuglow_cpu_driver_1";

/// Null if the driver is a GPU's. It opens the driver, as driver() does.
const CpuDriver* cpu_driver();

/// For code that has to swallow an Error, as a destructor does. A GPU goes on returning a kernel's fault, but
/// the CPU device returns it once, so this leaves it for the host's next synchronisation.
void postpone_kernel_fault(const std::exception& swallowed) noexcept;

}  // namespace cuglow::detail
