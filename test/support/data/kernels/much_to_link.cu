// Two kernels of 64 threads whose functions share variables of every kind. LAST_TERM is such as `+ id`.
#ifndef LAST_TERM
#define LAST_TERM +id
#endif

__constant__ int weights[4] = {3, 5, 7, 11};
__device__ int table[4] = {13, 17, 19, 23};
__device__ int* middle = &table[2];
static __device__ int calls;
extern __shared__ int scratch[];

struct Shape {
  __device__ virtual int area(int side) const { return side; }
};
struct Square : Shape {
  __device__ int area(int side) const override { return side * side; }
};

__device__ int twice(int x) { return 2 * x; }
__device__ int negated(int x) { return -x; }
__device__ int (*steps[2])(int) = {twice, negated};

__device__ int triangle(int n) { return n == 0 ? 0 : n + triangle(n - 1); }

__device__ void publish(int* tile, int id, int value) {
  tile[63 - id] = value * weights[id % 4];
  atomicAdd(&calls, 1);
  __syncthreads();
}

__device__ int gather(const int* tile, int id) { return tile[(id + 1) % 64] + "letters"[id % 7]; }

__device__ int waves(int id) { return lroundf(10 * sinf(id) + 3 * atan2f(id, 5) + powf(2, id % 5)); }

__global__ void first(int* out) {
  const int id = threadIdx.x;
  const Shape shape;
  const Square square;
  publish(scratch, id, (id % 2 == 0 ? &shape : &square)->area(id));
  out[id] = gather(scratch, id) + steps[id % 2](*middle) + triangle(id % 4) + waves(id);
}

__global__ void second(int* out) {
  __shared__ int before[64], tile[64];
  const int id = threadIdx.x;
  before[id] = out[id];
  publish(tile, id, table[id % 4] LAST_TERM);
  out[64 + id] = gather(tile, id) + before[63 - id] + calls;
}
