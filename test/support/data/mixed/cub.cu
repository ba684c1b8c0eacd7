// All of CUB, of which the kernel uses the block and warp parts.
#include <cub/cub.cuh>

extern "C" __global__ void fill(float* out) {
  using Scan = cub::BlockScan<int, 32>;
  using Sort = cub::BlockRadixSort<int, 32, 1>;
  using Reduce = cub::WarpReduce<int>;
  __shared__ Scan::TempStorage for_scan;
  __shared__ Sort::TempStorage for_sort;
  __shared__ Reduce::TempStorage for_reduce;
  int key[] = {static_cast<int>(threadIdx.x * 7 % 32)};
  Sort(for_sort).Sort(key);
  Scan(for_scan).InclusiveSum(key[0], key[0]);
  const int total = Reduce(for_reduce).Sum(key[0]);
  out[threadIdx.x] = threadIdx.x == 0 ? total : key[0];
}
