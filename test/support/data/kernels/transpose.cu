// Three ways to transpose a square matrix whose side is a multiple of 32, in blocks of 32 by 8 threads.

extern "C" __global__ void naive(float* to, const float* from, int side) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int row = 0; row < 32; row += 8) to[x * side + y + row] = from[(y + row) * side + x];
}

template <int padding>
__device__ void through_tile(float* to, const float* from, int side) {
  __shared__ float tile[32][32 + padding];
  const int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int row = y; row < 32; row += 8) tile[row][x] = from[(top + row) * side + left + x];
  __syncthreads();
  for (int row = y; row < 32; row += 8) to[(left + row) * side + top + x] = tile[x][row];
}

extern "C" __global__ void tiled(float* to, const float* from, int side) { through_tile<0>(to, from, side); }

extern "C" __global__ void padded(float* to, const float* from, int side) { through_tile<1>(to, from, side); }
