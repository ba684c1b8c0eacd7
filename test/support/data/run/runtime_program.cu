// A program on the runtime API, with host and device code in one file. It answers the requests that it reads
// from the file that its first argument names, a line each, in the file that its second names.
#include <cooperative_groups.h>

#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <thread>

#ifndef VERSION
#define VERSION 1
#endif

__constant__ int bias;
__device__ int count;
__managed__ int managed;

struct Shape {
  __device__ virtual int version() const { return VERSION; }
};

__global__ void stamp(int* out) { out[VERSION == 9 ? 1 << 28 : 0] = VERSION + bias; }
__global__ void tally(int* out) { *out = (count += VERSION) + (managed += 100 * VERSION); }
__global__ void make_shape(Shape** shape) { *shape = new Shape; }
__global__ void ask_shape(int* out, Shape** shape) { *out = (*shape)->version(); }

__global__ void roomy(int* out) {
  extern __shared__ int room[];
  room[15000 + threadIdx.x] = VERSION;
  __syncthreads();
  *out = room[15000];
}

__global__ void together(int* out) {
  if (blockIdx.x == 1) out[1] = VERSION;
  cooperative_groups::this_grid().sync();
  if (blockIdx.x == 0) out[0] = out[1];
}

template <class Function>
__global__ void apply(int* out, Function function) {
  *out = function() + VERSION;
}

int main(int, char** arguments) {
  std::ifstream requests{arguments[1]};
  std::ofstream answers{arguments[2]};
  int* out = nullptr;
  Shape** shape = nullptr;
  int* count_address = nullptr;
  cudaStream_t stream = nullptr;
  cudaGraphExec_t executable = nullptr;
  const auto start = [&] {
    cudaMalloc(&out, 2 * sizeof(int));
    cudaMalloc(&shape, sizeof(Shape*));
    cudaGetSymbolAddress(reinterpret_cast<void**>(&count_address), count);
    cudaStreamCreate(&stream);
    cudaFuncSetAttribute(roomy, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10);
  };
  start();

  const int thousand = 1000;
  std::map<std::string, std::function<void()>> actions;
  actions["stamp"] = [&] { stamp<<<1, 1>>>(out); };
  actions["thread"] = [&] { std::thread{actions["stamp"]}.join(); };
  actions["extended"] = [&] {
    const cudaLaunchConfig_t config{1, 1, 0, stream};
    cudaLaunchKernelEx(&config, stamp, out);
  };
  actions["roomy"] = [&] { roomy<<<1, 32, 64 << 10>>>(out); };
  actions["together"] = [&] {
    void* values[] = {&out};
    cudaLaunchCooperativeKernel(reinterpret_cast<void*>(together), 2, 1, values);
  };
  actions["lambda"] = [&] { apply<<<1, 1>>>(out, [] __device__ { return 50; }); };
  actions["tally"] = [&] { tally<<<1, 1>>>(out); };
  actions["set bias"] = [&] { cudaMemcpyToSymbol(bias, &thousand, sizeof thousand); };
  actions["set count"] = [&] { cudaMemcpy(count_address, &thousand, sizeof(int), cudaMemcpyHostToDevice); };
  actions["get count"] = [&] { cudaMemcpyFromSymbol(out, count, sizeof(int), 0, cudaMemcpyDeviceToDevice); };
  actions["get managed"] = [&] {
    const int value = managed;
    cudaMemcpy(out, &value, sizeof value, cudaMemcpyHostToDevice);
  };
  actions["make shape"] = [&] { make_shape<<<1, 1>>>(shape); };
  actions["ask shape"] = [&] { ask_shape<<<1, 1>>>(out, shape); };
  actions["capture"] = [&] {
    cudaGraph_t graph = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    stamp<<<1, 1, 0, stream>>>(out);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&executable, graph, 0);
    cudaGraphDestroy(graph);
  };
  actions["replay"] = [&] { cudaGraphLaunch(executable, stream); };
  actions["reset"] = [&] {
    cudaDeviceReset();
    start();
  };

  for (std::string request; std::getline(requests, request);) {
    cudaMemset(out, 0xFF, sizeof(int));
    cudaDeviceSynchronize();
    actions.at(request)();
    cudaDeviceSynchronize();
    int value = 0;
    cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost);
    const cudaError_t error = cudaGetLastError();
    answers << (error ? cudaGetErrorName(error) : std::to_string(value)) << std::endl;
  }
}
