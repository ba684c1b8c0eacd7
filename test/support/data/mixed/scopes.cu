// Namespaces, extern "C" blocks and packed structs, with host code in each.
extern "C" {
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void report(const char* text) { fprintf(stderr, "%s\n", text); }
__global__ void fill(float* out);
}

#pragma pack(push, 1)
struct Packed {
  char tag;
  int value;
};
#pragma pack(pop)

namespace outer::inner {
namespace {
FILE* log_file = fopen("log", "w");
__constant__ float offsets[2] = {0.5F, 0.25F};
}  // namespace

static __global__ void hidden(Packed) {}
void launch() { hidden<<<1, 1>>>({}); }
}  // namespace outer::inner

namespace shortcut = outer::inner;

__global__ void fill(float* out) { out[threadIdx.x] = shortcut::offsets[threadIdx.x % 2] + sizeof(Packed); }

int main() { shortcut::launch(); }
