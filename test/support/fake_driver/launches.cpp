// Each way to launch a kernel. A launch is checked and recorded, and runs nothing.
#include <algorithm>
#include <cstring>

#include "support/fake_driver/functions.hpp"

namespace cuglow::fake {
namespace {

Function& launched_function(CUfunction handle) {
  auto* const kernel = dynamic_cast<LibraryKernel*>(&find<Object>(handle));
  return kernel ? *kernel->function : find<Function>(handle);
}

void check_shape(Function& function, const Launch& record) {
  const auto threads = std::int64_t{record.block[0]} * record.block[1] * record.block[2];
  if (threads == 0 || threads > function.attributes[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] ||
      std::ranges::min(record.grid) == 0 || std::max(record.grid[1], record.grid[2]) > 65535 ||
      std::int64_t{record.shared_bytes} >
          function.attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES]) {
    throw Refusal{CUDA_ERROR_INVALID_VALUE};
  }
}

void execute(const Function& function, Launch record, CUstream stream) {
  if (!function.alive()) violate(CUDA_ERROR_INVALID_HANDLE, "a kernel of an unloaded module");
  record.stream = stream;
  function.module->launched[identity_of(stream)] = ++progress_of(stream)[identity_of(stream)];
  state().launches.push_back(std::move(record));
}

/// `extra` may hold the arguments as one buffer, with its address first.
void submit(CUfunction handle, Launch record, void** values, void** extra) {
  Function& function = launched_function(handle);
  record.symbol = function.symbol;
  record.module = reinterpret_cast<CUmodule>(function.module);
  check_shape(function, record);
  for (const Parameter& parameter : function.parameters) {
    const auto* const value = values ? static_cast<const std::byte*>(*values++)
                                     : static_cast<const std::byte*>(extra[1]) + parameter.offset;
    record.arguments.emplace_back(value, value + parameter.size);
    if (CUdeviceptr address = 0; parameter.size == sizeof address) {
      std::memcpy(&address, value, sizeof address);
      check_not_stale(address);
    }
  }
  if (!is_capturing(record.stream)) return execute(function, record, record.stream);
  state().captures[identity_of(record.stream)].emplace_back(
      [&function, record](CUstream stream) { execute(function, record, stream); });
}

/// The entry points with the suffix _ptsz take a null stream for the thread's own.
template <bool per_thread>
CUstream named_stream(CUstream stream) {
  return per_thread && !stream ? CU_STREAM_PER_THREAD : stream;
}

template <bool per_thread>
void provide_forms() {
  provide<PFN_cuLaunchKernel_v4000>(
      per_thread ? "cuLaunchKernel_ptsz" : "cuLaunchKernel", per_thread ? 7000 : 4000, Needs::context,
      [](CUfunction handle, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
         unsigned shared_bytes, CUstream stream, void** values, void** extra) {
        submit(handle, {{}, {}, named_stream<per_thread>(stream), {gx, gy, gz}, {bx, by, bz}, shared_bytes},
               values, extra);
      });
  provide<PFN_cuLaunchCooperativeKernel_v9000>(
      per_thread ? "cuLaunchCooperativeKernel_ptsz" : "cuLaunchCooperativeKernel", 9000, Needs::context,
      [](CUfunction handle, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
         unsigned shared_bytes, CUstream stream, void** values) {
        Launch record{{}, {}, named_stream<per_thread>(stream), {gx, gy, gz}, {bx, by, bz}, shared_bytes};
        record.attributes = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
        submit(handle, std::move(record), values, nullptr);
      });
  provide<PFN_cuLaunchKernelEx_v11060>(
      per_thread ? "cuLaunchKernelEx_ptsz" : "cuLaunchKernelEx", 11060, Needs::context,
      [](const CUlaunchConfig* config, CUfunction handle, void** values, void** extra) {
        Launch record{{},
                      {},
                      named_stream<per_thread>(config->hStream),
                      {config->gridDimX, config->gridDimY, config->gridDimZ},
                      {config->blockDimX, config->blockDimY, config->blockDimZ},
                      config->sharedMemBytes};
        for (const CUlaunchAttribute& attribute : std::span{config->attrs, config->numAttrs})
          record.attributes.push_back(attribute.id);
        submit(handle, std::move(record), values, extra);
      });
}

}  // namespace

void provide_launches() {
  provide_forms<false>();
  provide_forms<true>();
}

}  // namespace cuglow::fake

// For programs that link to the driver.
extern "C" CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                                   unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                                   unsigned sharedMemBytes, CUstream hStream, void** kernelParams,
                                   void** extra) {
  return reinterpret_cast<PFN_cuLaunchKernel_v4000>(cuglow::fake::state().entry_points.at(
      {"cuLaunchKernel", 4000}))(f, gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ,
                                 sharedMemBytes, hStream, kernelParams, extra);
}
