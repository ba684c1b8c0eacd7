// The toolkit's device headers, beside host code.
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cuda/std/array>
#include <vector>

namespace cg = cooperative_groups;

__global__ void take(cudaTextureObject_t texture, __half2 scale, float* out) {
  *out = tex2D<float>(texture, 0, 0) * __low2float(scale);
}

extern "C" __global__ void fill(float* out) {
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  const cuda::std::array<__half, 2> halves{__float2half(1.5F), __int2half_rn(tile.thread_rank())};
  out[threadIdx.x] = __half2float(halves[0]) * tile.shfl_xor(__half2float(halves[1]), 1);
}

int main() {
  std::vector<cudaStream_t> streams(2);
  fill<<<1, 32, 0, streams[0]>>>(nullptr);
}
