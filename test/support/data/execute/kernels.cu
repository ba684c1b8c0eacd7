// Whole kernels for comparing the CPU with a GPU. Each runs as 4 blocks of 32x4 threads, and each thread
// reads one cell of random bits and writes one cell.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <curand_kernel.h>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda/barrier>

namespace cg = cooperative_groups;
using Cell = unsigned long long;

#define KERNEL(name) extern "C" __global__ void name(const Cell* in, Cell* out)
#define RANK (threadIdx.y * 32 + threadIdx.x)
#define INDEX (blockIdx.x * 128 + RANK)

__device__ Cell mixed(Cell sum, Cell value) { return (sum ^ value) * 0x9E3779B97F4A7C15 + (sum >> 29); }

KERNEL(divergence) {
  Cell value = in[INDEX] % 100000 + 1, sum = 0;
  for (; value != 1; value = value % 2 ? 3 * value + 1 : value / 2) {
    switch (value % 7) {
      case 0: continue;
      case 1: sum += 3; break;
      case 2: sum = mixed(sum, value); break;
      case 3:
        for (int turn = value % 5; turn > 0; --turn) sum ^= sum << turn;
        break;
      case 4:
        if (sum % 97 == 5) return;
      default: ++sum;
    }
  }
  out[INDEX] = sum;
}

struct Parcel {
  char tag;
  short parts[5];
  double weight;
};

__device__ __noinline__ Parcel repack(Parcel parcel, int turn) {
  parcel.parts[turn % 5] += parcel.tag++;
  parcel.weight *= 2;
  return parcel;
}

__device__ __noinline__ unsigned odd_walk(unsigned depth, unsigned* trail);
__device__ __noinline__ unsigned even_walk(unsigned depth, unsigned* trail) {
  unsigned own[2] = {depth, *trail};
  if (depth == 0) return own[1];
  const unsigned first = odd_walk(depth - 1, own + depth % 2);
  return first * 3 + own[0] + own[1] + (depth % 3 == 0 ? even_walk(depth / 3, trail) : 0);
}
__device__ unsigned odd_walk(unsigned depth, unsigned* trail) {
  return depth == 0 ? 1 : even_walk(depth - 1, &(*trail += 7)) + depth;
}

KERNEL(calls) {
  Parcel parcel{char(in[INDEX]), {1, 2, 3, 4, 5}, 1.5};
  for (int turn = in[INDEX] % 9; turn > 0; --turn) parcel = repack(parcel, turn);
  unsigned trail = in[INDEX] >> 40;
  Cell sum = even_walk(in[INDEX] % 6, &trail);
  for (short part : parcel.parts) sum = mixed(sum, part);
  out[INDEX] = mixed(sum, trail + Cell(parcel.weight));
}

struct Shape {
  __device__ virtual ~Shape() {}
  __device__ virtual int area() const = 0;
};
struct Square : Shape {
  __device__ Square(int length) : side(length) {}
  __device__ int area() const override { return side * side; }
  int side;
};
struct Point : Shape {
  __device__ int area() const override { return -1; }
};

__device__ Cell doubled(Cell value) { return 2 * value; }
__device__ Cell (*functions[])(Cell) = {doubled, [](Cell value) { return ~value; }};

KERNEL(objects) {
  Shape* shape = in[INDEX] % 3 ? static_cast<Shape*>(new Square(in[INDEX] % 100)) : new Point;
  out[INDEX] = functions[in[INDEX] >> 63](shape->area());
  delete shape;
}

__constant__ unsigned primes[4] = {2, 3, 5, 7};
__device__ unsigned squares[4] = {1, 4, 9, 16};
__device__ const char* words[] = {"north", "south"};

__device__ __noinline__ unsigned through(const unsigned* pointer) {
  return *pointer * (1 + __isShared(pointer) + 2 * __isLocal(pointer));
}

KERNEL(spaces) {
  __shared__ unsigned fixed[128];
  extern __shared__ uint4 sized[];
  unsigned own[4] = {11, 12, 13, RANK};
  fixed[RANK] = in[INDEX];
  sized[RANK] = make_uint4(RANK, 2, 3, in[INDEX] >> 32);
  __syncthreads();
  const unsigned* choices[] = {primes, squares, fixed + 124 - RANK / 2, own, &sized[127 - RANK].x};
  out[INDEX] = through(choices[in[INDEX] % 5] + in[INDEX] / 5 % 4) + Cell(words[RANK % 2][in[INDEX] % 5]);
}

KERNEL(barriers) {
  __shared__ Cell cells[128];
  cells[RANK] = in[INDEX];
  Cell sum = __syncthreads_count(in[INDEX] % 3 == 0);
  sum = mixed(sum, 2 * __syncthreads_and(RANK < 128 - blockIdx.x % 2) +
                       __syncthreads_or(RANK == 200 - 50 * blockIdx.x));
  if (threadIdx.y == 3) return;
  if (threadIdx.y == 0) {
    cells[RANK] = mixed(cells[RANK + 96], 1);
    asm volatile("bar.arrive 1, 96;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 96;" ::: "memory");
    sum = mixed(sum, cells[threadIdx.x]);
  }
  __syncthreads();
  out[INDEX] = sum;
}

KERNEL(warps) {
  unsigned value = in[INDEX];
  const bool is_odd = value % 2;
  const unsigned odd = __ballot_sync(~0u, is_odd);
  if (is_odd) {
    value = __shfl_xor_sync(~0u, value / 3, 5) + __match_any_sync(odd, value % 3);
  } else {
    value = __shfl_xor_sync(~0u, value * 7, 5) + __reduce_max_sync(~odd, value);
  }
  out[INDEX] = mixed(value, __shfl_up_sync(0xFFu << threadIdx.x / 8 * 8, in[INDEX], 3, 8));
}

KERNEL(locks) {
  __shared__ int lock;
  __shared__ Cell total;
  if (RANK == 0) total = lock = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence_block();
  *static_cast<volatile Cell*>(&total) += in[INDEX];
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  atomicAdd(&out[in[INDEX] % 7], total);
  atomicMax(&out[8], in[INDEX]);
}

KERNEL(cub_parts) {
  using Scan = cub::BlockScan<unsigned, 32, cub::BLOCK_SCAN_RAKING, 4>;
  using Reduce = cub::BlockReduce<Cell, 32, cub::BLOCK_REDUCE_WARP_REDUCTIONS, 4>;
  using Sort = cub::BlockRadixSort<unsigned short, 32, 2, cub::NullType, 4, true, cub::BLOCK_SCAN_WARP_SCANS,
                                   cudaSharedMemBankSizeFourByte, 4>;
  __shared__ Scan::TempStorage scan;
  __shared__ Reduce::TempStorage reduce;
  __shared__ Sort::TempStorage sort;
  __shared__ cub::WarpScan<int>::TempStorage warp_scan[4];
  __shared__ cub::WarpReduce<int>::TempStorage warp_reduce[4];
  unsigned before = 0;
  Scan(scan).ExclusiveSum(in[INDEX], before);
  const Cell total = Reduce(reduce).Sum(in[INDEX]);
  unsigned short keys[2] = {(unsigned short)in[INDEX], (unsigned short)(in[INDEX] >> 16)};
  Sort(sort).Sort(keys);
  int running = 0;
  cub::WarpScan<int>(warp_scan[threadIdx.y]).InclusiveSum(keys[0], running);
  const int some = cub::WarpReduce<int>(warp_reduce[threadIdx.y]).Sum(keys[1], 20);
  out[INDEX] =
      mixed(mixed(before, RANK == 0 ? total : 0), mixed(running + keys[1], threadIdx.x == 0 ? some : 0));
}

KERNEL(groups) {
  __shared__ alignas(16) Cell cells[128];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const cg::thread_block block = cg::this_thread_block();
  if (RANK == 0) init(&barrier, 128);
  cg::memcpy_async(block, cells, in + blockIdx.x * 128, cuda::aligned_size_t<16>(sizeof cells));
  cg::wait(block);
  const unsigned value = cells[127 - RANK];
  barrier.arrive_and_wait();
  cells[RANK] = cg::reduce(cg::tiled_partition<64>(block), value, cg::plus<unsigned>());
  barrier.arrive_and_wait();
  const auto tile = cg::tiled_partition<16>(block);
  const auto alike = cg::labeled_partition(cg::tiled_partition<32>(block), value % 3);
  out[INDEX] = mixed(mixed(cells[127 - RANK], cg::inclusive_scan(tile, value)),
                     cg::reduce(alike, value, cg::bit_xor<unsigned>()));
}

KERNEL(whole_grid) {
  const cg::grid_group grid = cg::this_grid();
  Cell value = in[INDEX];
  for (int round = 0; round < 3; ++round) {
    out[INDEX] = value;
    grid.sync();
    value = mixed(value, out[(INDEX + 200) % 512]);
    grid.sync();
  }
  out[INDEX] = value;
}

KERNEL(random_bits) {
  curandState xorwow;
  curandStatePhilox4_32_10_t philox;
  curand_init(in[INDEX], RANK % 3, 2, &xorwow);
  curand_init(in[INDEX], INDEX, 5, &philox);
  out[INDEX] = mixed(curand(&xorwow), curand(&philox));
}

KERNEL(halves) {
  const __half2 pair = __floats2half2_rn(short(in[INDEX]) / 256.0f, short(in[INDEX] >> 16) / 512.0f);
  const __half2 sum = __hfma2(pair, __lowhigh2highlow(pair), __hmax2(pair, __hneg2(pair)));
  const __nv_bfloat16 brain =
      __hfma(__float2bfloat16(__low2float(sum)), __float2bfloat16(0.3f), __int2bfloat16_rd(in[INDEX] >> 50));
  out[INDEX] = mixed(mixed(__half_as_ushort(sum.y), __bfloat16_as_ushort(brain)),
                     __half2int_rz(sum.x) + __hlt(pair.x, pair.y));
}

// The test knows this formula, and its result is a double.
KERNEL(mathematics) {
  const double x = fma((in[INDEX] >> 11) * 0x1p-53, 20.0, 0.1);
  const float y = x;
  const double singles = sinf(y * 1e5f) + cosf(y) + expf(-y) + logf(y) + powf(y, 0.3f) + atan2f(y, 3) +
                         erff(y - 9) + cbrtf(y) + fmodf(y, 0.7f);
  const double doubles =
      sin(x * 1e10) + tanh(x - 7) + exp(-x) + log1p(x) + pow(x, 0.3) + acos(x / 21) + lgamma(x) + rsqrt(x);
  out[INDEX] = __double_as_longlong(RANK % 2 ? singles : doubles);
}
