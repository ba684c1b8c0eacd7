// What each kernel here is launched with: 2 blocks of 128 threads, and 256 bytes of dynamic shared memory.
#pragma once

struct Held {
  int* declared;              // 64 ints
  unsigned long long hidden;  // The complement of the address of 64 ints that are not declared
  int numbers[4];
};

// `out` is 256 ints between canaries. `bare` is 256 ints, a whole allocation, passed without its size.
// `surface` is 16x8 pixels of 4 bytes.
#define KERNEL                                                                        \
  extern "C" __global__ void run(int* out, int zero, int* bare, int* null, Held held, \
                                 cudaSurfaceObject_t surface)

// 0 to 255.
#define ID static_cast<int>(blockIdx.x * 128 + threadIdx.x)
