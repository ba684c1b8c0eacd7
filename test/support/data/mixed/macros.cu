// Macros that expand to qualifiers and to whole functions, and branches for each side.
#include <cstdlib>
#include <iostream>

#ifdef __CUDACC__
#define BOTH __host__ __device__ inline
#define KERNEL extern "C" __global__ void
#else
#define BOTH inline
#endif

#if defined(__GNUC__)
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
#else
#define ALIGNED(bytes)
#endif

#define PAIR(name, factor)                                \
  __device__ float name(float x) { return x * (factor); } \
  void print_##name() { std::cout << #name << (factor); }

PAIR(twice, 2)
PAIR(thrice, 3)

struct ALIGNED(32) Wide {
  char first;
};

BOTH float side() {
#ifdef __CUDA_ARCH__
  return 100;
#else
  std::cerr << "host";
  return std::rand();
#endif
}

__global__ void take(char, Wide) {}

KERNEL fill(float* out) { out[threadIdx.x] = twice(threadIdx.x) + thrice(1) + side() + sizeof(Wide); }

int main() { print_twice(); }
