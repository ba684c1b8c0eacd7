extern "C" {
#include <math.h>
#include <stdint.h>
#include <string.h>
}

extern "C" __global__ void fill(float* out) {
  const uint32_t index = threadIdx.x;
  out[index] = fabsf(floorf(index * -0.3F));
}
