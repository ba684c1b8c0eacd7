#include "compiler/mixed/header_kinds.hpp"

#include <algorithm>
#include <initializer_list>

#include "compiler/text.hpp"
#include "source/token.hpp"

namespace cuglow::compiler {
namespace {

constexpr std::string_view standard_headers =
    " algorithm any array atomic barrier bit bitset cassert ccomplex cctype cerrno cfenv cfloat charconv"
    " chrono cinttypes ciso646 climits clocale cmath codecvt compare complex concepts condition_variable"
    " coroutine csetjmp csignal cstdalign cstdarg cstdbool cstddef cstdint cstdio cstdlib cstring ctgmath"
    " ctime cuchar cwchar cwctype deque exception execution expected filesystem format forward_list fstream"
    " functional future initializer_list iomanip ios iosfwd iostream istream iterator latch limits list"
    " locale map memory memory_resource mutex new numbers numeric optional ostream print queue random ranges"
    " ratio regex scoped_allocator semaphore set shared_mutex source_location span sstream stack stdexcept"
    " stop_token streambuf string string_view syncstream system_error thread tuple type_traits typeindex"
    " typeinfo unordered_map unordered_set utility valarray variant vector version"
    " assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h iso646.h limits.h locale.h math.h"
    " memory.h malloc.h setjmp.h signal.h stdalign.h stdarg.h stdatomic.h stdbool.h stddef.h stdint.h stdio.h"
    " stdlib.h string.h tgmath.h time.h wchar.h wctype.h sys/types.h"
    " cpuid.h cxxabi.h omp.h openacc.h arm_neon.h mm_malloc.h bits/stdc++.h ";

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

}  // namespace

bool is_standard_header(std::string_view name) {
  return source::is_listed(name, standard_headers) || name.ends_with("intrin.h") ||
         starts_with_any(name, {"experimental/", "ext/", "tr1/", "parallel/"});
}

bool is_posix_header(std::string_view name) {
  return starts_with_any(name, {"sys/", "arpa/", "netinet/"}) ||
         source::is_listed(name,
                           " alloca.h dirent.h dlfcn.h execinfo.h fcntl.h getopt.h libgen.h poll.h pthread.h"
                           " sched.h semaphore.h strings.h termios.h unistd.h ");
}

bool is_built_in_header(std::string_view name) {
  return (starts_with_any(name, {"cuda_runtime", "cuda_device_runtime", "device_", "driver_", "vector_",
                                 "sm_", "texture_", "surface_", "crt/"}) &&
          name.ends_with(".h")) ||
         source::is_listed(name,
                           " builtin_types.h channel_descriptor.h common_functions.h host_config.h"
                           " host_defines.h math_functions.h ");
}

bool is_device_header(std::string_view name) {
  if (name.starts_with("curand"))
    return !source::is_listed(name, " curand_mtgp32_host.h curand_mtgp32dc_p_11213.h ");
  return starts_with_any(name, {"cooperative_groups", "cuda/", "nv/", "cuda_awbarrier", "cuda_bf16",
                                "cuda_fp", "cuda_pipeline"}) ||
         source::is_listed(name, " cuComplex.h cuda.h library_types.h math_constants.h mma.h ");
}

bool is_pytorch_host_header(std::string_view name) {
  if (name.starts_with("torch/")) return !name.starts_with("torch/headeronly/");
  return starts_with_any(
             name, {"ATen/ops/", "ATen/Dispatch", "ATen/Tensor", "ATen/cuda/CUDAContext", "pybind11/"}) ||
         source::is_listed(
             name,
             " ATen/ATen.h ATen/Context.h ATen/Functions.h ATen/NativeFunctions.h ATen/Operators.h"
             " ATen/Parallel.h ATen/Utils.h ATen/core/Tensor.h ATen/core/TensorBase.h"
             " ATen/cuda/CUDAEvent.h ATen/cuda/Exceptions.h c10/cuda/CUDAException.h"
             " c10/cuda/CUDAGuard.h c10/cuda/CUDAStream.h ");
}

bool is_vendored_library(std::string_view path) {
  constexpr std::string_view folders[] = {"/Eigen/", "/boost/", "/cub/", "/thrust/", "/nlohmann/"};
  return std::ranges::any_of(folders, [&](std::string_view folder) { return contains(path, folder); });
}

}  // namespace cuglow::compiler
