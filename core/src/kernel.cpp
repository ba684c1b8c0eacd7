#include <cuglow/kernel.hpp>

#include <fmt/format.h>
#include <cuglow/error.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace cuglow {
namespace {

std::int64_t volume(Dim3 size) { return std::int64_t{size.x} * size.y * size.z; }

std::string text(Dim3 size) { return fmt::format("{}x{}x{}", size.x, size.y, size.z); }

// The driver answers a bare INVALID_VALUE whichever limit the shape exceeds.
[[noreturn]] void throw_launch_error(CUresult result, const Function& function, const LaunchShape& shape) {
  const auto refusal = [result](std::string cause, const char* remedy) {
    return Error{ErrorCode::invalid_argument, "cuLaunchKernel", std::move(cause), remedy,
                 static_cast<int>(result)};
  };
  if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) {
    const int threads = function.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    if (volume(shape.block) == 0 || volume(shape.block) > threads) {
      throw refusal(
          fmt::format("the block is {}, and this kernel takes 1 to {} threads", text(shape.block), threads),
          "Use another block size; registers and __launch_bounds__ set the limit");
    }
    const int shared = function.attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    if (std::int64_t{shape.shared_bytes} > shared) {
      throw refusal(
          fmt::format("the launch asks for {} bytes of dynamic shared memory, and the kernel allows {}",
                      shape.shared_bytes, shared),
          "Ask for less, or raise CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES");
    }
    if (std::max(shape.grid.y, shape.grid.z) > 65535) {
      throw refusal(fmt::format("the grid is {}, and y and z end at 65535", text(shape.grid)),
                    "Put the long side along x");
    }
  }
  throw_driver_error(result, "cuLaunchKernel");
}

CUresult submit(CUfunction function, CUstream stream, const LaunchShape& shape, Arguments arguments,
                LaunchAttributes attributes) {
  const auto& [grid, block, shared_bytes] = shape;
  void** const values = const_cast<void**>(arguments.values.data());
  if (attributes.empty()) {
    return driver().cuLaunchKernel.attempt(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                           shared_bytes, stream, values, nullptr);
  }
  const CUlaunchConfig config{.gridDimX = grid.x,
                              .gridDimY = grid.y,
                              .gridDimZ = grid.z,
                              .blockDimX = block.x,
                              .blockDimY = block.y,
                              .blockDimZ = block.z,
                              .sharedMemBytes = shared_bytes,
                              .hStream = stream,
                              .attrs = const_cast<CUlaunchAttribute*>(attributes.data()),
                              .numAttrs = static_cast<unsigned>(attributes.size())};
  return driver().cuLaunchKernelEx.attempt(&config, function, values, nullptr);
}

}  // namespace

int Function::attribute(CUfunction_attribute which) const {
  const ContextScope scope{context_};
  int value = 0;
  driver().cuFuncGetAttribute(&value, which, handle_);
  return value;
}

void Function::set_attribute(CUfunction_attribute which, int value) const {
  const ContextScope scope{context_};
  driver().cuFuncSetAttribute(handle_, which, value);
}

int Function::resident_blocks(const LaunchShape& shape) const {
  const ContextScope scope{context_};
  int blocks = 0;
  driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
      &blocks, handle_, static_cast<int>(volume(shape.block)), shape.shared_bytes);
  return blocks;
}

void Function::check_signature(std::span<const ParameterType> signature) const {
  // Spelled out because headers before 12.4 lack its PFN type.
  using GetParamInfo = CUresult (*)(CUfunction, std::size_t index, std::size_t * offset, std::size_t * size);
  static const auto get_info =
      reinterpret_cast<GetParamInfo>(find_driver_address("cuFuncGetParamInfo", 12040));
  if (!get_info) return;

  const ContextScope scope{context_};
  std::vector<std::size_t> taken;
  std::size_t offset = 0, size = 0;
  CUresult result = CUDA_SUCCESS;
  while ((result = get_info(handle_, taken.size(), &offset, &size)) == CUDA_SUCCESS) taken.push_back(size);
  if (result != CUDA_ERROR_INVALID_VALUE) throw_driver_error(result, "cuFuncGetParamInfo");

  std::vector<std::size_t> passed;
  for (const ParameterType& type : signature) passed.push_back(type.size);
  if (passed != taken) {
    throw Error{ErrorCode::signature_mismatch, "Kernel",
                fmt::format("the kernel takes parameters of ({}) bytes, and the host passes ({})",
                            fmt::join(taken, ", "), fmt::join(passed, ", ")),
                "List the kernel's parameter types as the template arguments"};
  }
}

void Function::launch(const StreamRef& stream, const LaunchShape& shape, Arguments arguments,
                      LaunchAttributes attributes) const {
  if (stream.context() != context_) {
    throw Error{ErrorCode::wrong_context, "launch",
                "the stream and the kernel are in different CUDA contexts",
                "Use a stream of the kernel's context"};
  }
  if (shape.empty()) return;
  const ContextScope scope{context_};
  const CUresult result = submit(handle_, stream.handle(), shape, arguments, attributes);
  if (result != CUDA_SUCCESS) throw_launch_error(result, *this, shape);
}

}  // namespace cuglow
