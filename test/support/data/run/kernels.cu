// The kernels that the tests of cuglow run edit. Each writes its version to out[0]. The program is built with
// version 0, so a result tells the built-in code from cuglow's build of the same text.
#include <cstdint>

#ifndef VERSION
#define VERSION 1
#endif

__constant__ int bias = 0;
static __device__ int local_bias = 0;

// Version 9 writes far past the end of its buffer.
constexpr int slot = VERSION == 9 ? 1 << 28 : 0;

__global__ void stamp(int* out, int) { out[slot] = VERSION + bias + local_bias; }

static __global__ void only_here(int* out, int) { *out = VERSION + local_bias++; }

namespace {
__global__ void unnamed_space(int* out, std::int64_t) { *out = VERSION; }
}  // namespace

template <class T, int N>
__global__ void typed(int* out, T) {
  *out = VERSION + N;
}

// The fake driver runs nothing, so there the name of this kernel tells a module's version.
#define PASTED(left, right) left##right
#define NAMED(version) PASTED(version_, version)
extern "C" __global__ void NAMED(VERSION)() {}

#ifdef INSTANCES
void* instances[] = {(void*)only_here, (void*)unnamed_space, (void*)typed<float, 100>,
                     (void*)typed<std::int64_t, 200>};
#endif
