// c = a * b for square matrices, a tile at a time through shared memory.
constexpr int tile = 16;

extern "C" __global__ void multiply(float* c, const float* a, const float* b, int n) {
  __shared__ float tile_a[tile][tile], tile_b[tile][tile];
  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * tile + ty, column = blockIdx.x * tile + tx;
  float sum = 0;
  for (int start = 0; start < n; start += tile) {
    tile_a[ty][tx] = row < n && start + tx < n ? a[row * n + start + tx] : 0;
    tile_b[ty][tx] = start + ty < n && column < n ? b[(start + ty) * n + column] : 0;
    __syncthreads();
    for (int k = 0; k < tile; k++) sum += tile_a[ty][k] * tile_b[k][tx];
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = sum;
}
