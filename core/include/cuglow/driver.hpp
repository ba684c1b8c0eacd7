#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <filesystem>

namespace cuglow {

/// CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER, which older headers of CUDA 12 do not name.
inline constexpr auto driver_too_old = static_cast<CUresult>(36);

/// Throws the Error that explains `result`.
[[noreturn]] void throw_driver_error(CUresult result, const char* call);

template <class Pointer>
struct DriverCall;

/// One entry point. Calling it throws Error on failure; attempt() returns the result instead.
template <class... Parameters>
struct DriverCall<CUresult (*)(Parameters...)> {
  const char* name;
  CUresult (*attempt)(Parameters...) = nullptr;

  void operator()(Parameters... arguments) const {
    const CUresult result = attempt(arguments...);
    if (result != CUDA_SUCCESS) [[unlikely]]
      throw_driver_error(result, name);
  }
};

// Each name is pinned to a version, since newer drivers change the arguments behind the same name.
#define CUGLOW_DRIVER_CALLS(X)                         \
  X(cuInit, 2000)                                      \
  X(cuDriverGetVersion, 2020)                          \
  X(cuDeviceGet, 2000)                                 \
  X(cuDeviceGetCount, 2000)                            \
  X(cuDeviceGetName, 2000)                             \
  X(cuDeviceGetAttribute, 2000)                        \
  X(cuDevicePrimaryCtxRetain, 7000)                    \
  X(cuDevicePrimaryCtxRelease, 11000)                  \
  X(cuCtxGetCurrent, 4000)                             \
  X(cuCtxPushCurrent, 4000)                            \
  X(cuCtxPopCurrent, 4000)                             \
  X(cuCtxGetDevice, 2000)                              \
  X(cuCtxGetId, 12000)                                 \
  X(cuCtxGetLimit, 3010)                               \
  X(cuStreamCreate, 2000)                              \
  X(cuStreamDestroy, 4000)                             \
  X(cuStreamGetCtx, 9020)                              \
  X(cuStreamIsCapturing, 10000)                        \
  X(cuThreadExchangeStreamCaptureMode, 10010)          \
  X(cuStreamQuery, 2000)                               \
  X(cuStreamSynchronize, 2000)                         \
  X(cuStreamWaitEvent, 3020)                           \
  X(cuEventCreate, 2000)                               \
  X(cuEventDestroy, 4000)                              \
  X(cuEventRecord, 2000)                               \
  X(cuEventQuery, 2000)                                \
  X(cuEventSynchronize, 2000)                          \
  X(cuEventElapsedTime, 2000)                          \
  X(cuMemAlloc, 3020)                                  \
  X(cuMemFree, 3020)                                   \
  X(cuMemGetInfo, 3020)                                \
  X(cuMemGetAddressRange, 3020)                        \
  X(cuMemHostAlloc, 2020)                              \
  X(cuMemHostGetDevicePointer, 3020)                   \
  X(cuMemFreeHost, 2000)                               \
  X(cuMemcpyHtoDAsync, 3020)                           \
  X(cuMemcpyDtoHAsync, 3020)                           \
  X(cuMemcpyDtoDAsync, 3020)                           \
  X(cuMemsetD8Async, 3020)                             \
  X(cuMemcpy3DAsync, 3020)                             \
  X(cuArray3DGetDescriptor, 3020)                      \
  X(cuMipmappedArrayCreate, 5000)                      \
  X(cuMipmappedArrayGetLevel, 5000)                    \
  X(cuMipmappedArrayDestroy, 5000)                     \
  X(cuSurfObjectCreate, 5000)                          \
  X(cuSurfObjectGetResourceDesc, 5000)                 \
  X(cuSurfObjectDestroy, 5000)                         \
  X(cuTexObjectCreate, 5000)                           \
  X(cuTexObjectDestroy, 5000)                          \
  X(cuModuleLoadData, 2000)                            \
  X(cuModuleUnload, 2000)                              \
  X(cuModuleGetFunction, 2000)                         \
  X(cuModuleGetGlobal, 3020)                           \
  X(cuFuncGetAttribute, 2020)                          \
  X(cuFuncSetAttribute, 9000)                          \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050) \
  X(cuLaunchKernel, 4000)                              \
  X(cuLaunchKernelEx, 11060)                           \
  X(cuLinkCreate, 6050)                                \
  X(cuLinkAddData, 6050)                               \
  X(cuLinkComplete, 5050)                              \
  X(cuLinkDestroy, 5050)                               \
  X(cuGraphicsMapResources, 3000)                      \
  X(cuGraphicsUnmapResources, 3000)                    \
  X(cuGraphicsResourceGetMappedPointer, 3020)          \
  X(cuGraphicsResourceGetMappedMipmappedArray, 5000)   \
  X(cuGraphicsSubResourceGetMappedArray, 3000)         \
  X(cuGraphicsUnregisterResource, 3000)

/// The Driver API, as far as cuglow uses it.
struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define CUGLOW_DECLARE_CALL(name, version) DriverCall<PFN_##name##_v##version> name{#name};
  CUGLOW_DRIVER_CALLS(CUGLOW_DECLARE_CALL)
#undef CUGLOW_DECLARE_CALL
};

/// What runs the kernels: NVIDIA's driver, or cuglow's own, which executes PTX on the CPU.
enum class DeviceKind { gpu, cpu };

/// Asks for that kind's driver, whatever CUGLOW_DEVICE says. A process has one driver, so this throws
/// invalid_argument once driver() has returned the other. It may follow a driver() that failed. Any thread.
void choose_device(DeviceKind kind);

/// What choose_device asked for, or else CUGLOW_DEVICE, which is "gpu" or "cpu", or else the GPU. It opens no
/// driver. Throws invalid_argument if it comes to that variable, and finds another value there.
DeviceKind chosen_device();

/// Whether the CPU's driver can be loaded. Asking does not choose it.
bool is_cpu_device_available();

/// Opens and initialises the chosen driver on first use. The GPU's is libcuda, or the file that
/// CUGLOW_CUDA_LIBRARY names. The CPU's is libcuglow-cpu.so, or the file that CUGLOW_CPU_LIBRARY names.
/// Throws no_driver or no_device. Any thread; the table lives as long as the process.
const Driver& driver();

struct DriverInfo {
  /// The newest CUDA version that it supports: 12040 is 12.4.
  int version = 0;
  std::filesystem::path path{};
};
DriverInfo driver_info();

/// An entry point that is not in the table, or null if this driver lacks it.
void* find_driver_address(const char* name, int version);

/// As find_driver_address, but typed, and it throws no_driver rather than return null.
template <class Pointer>
DriverCall<Pointer> find_driver_call(const char* name, int version) {
  void* const address = find_driver_address(name, version);
  if (!address) throw_driver_error(driver_too_old, name);
  return {name, reinterpret_cast<Pointer>(address)};
}

}  // namespace cuglow

// cuglow's CMake package defines this in a program that links it, since the static library cannot know where
// it has been installed.
#ifdef CUGLOW_CPU_DRIVER_FOLDER
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const char cuglow_cpu_driver_folder[] =
    CUGLOW_CPU_DRIVER_FOLDER;
#endif

/// CUGLOW_DRIVER_CALL(cuCtxSynchronize, 2000) looks up that version of that function.
#define CUGLOW_DRIVER_CALL(name, version) ::cuglow::find_driver_call<PFN_##name##_v##version>(#name, version)
