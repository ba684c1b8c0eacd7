// Kernels that use their grid in each of the ways that decide whether a launch must be cooperative.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

extern "C" __global__ void reverse(int* values, int count) {
  const auto grid = cg::this_grid();
  const int i = grid.thread_rank();
  const int mine = i < count ? values[i] : 0;
  grid.sync();
  if (i < count) values[count - 1 - i] = mine;
}

__device__ __noinline__ void meet(const cg::grid_group& grid) { cg::sync(grid); }

extern "C" __global__ void syncs_in_a_call(int* values, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    atomicAdd(values, 1);
    meet(cg::this_grid());
  }
}

extern "C" __global__ void only_ranks(int* values, int count) {
  const auto grid = cg::this_grid();
  if (count < 0) __trap();
  cg::this_thread_block().sync();
  if (grid.thread_rank() < count) atomicAdd(&values[grid.thread_rank()], 1);
}

extern "C" __global__ void asks_first(int* values, int) {
  const auto grid = cg::this_grid();
  if (grid.is_valid()) grid.sync();
  values[grid.thread_rank()] = 1;
}
