// Host functions and globals that use the standard library and the CUDA runtime, around one kernel.
#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <strings.h>
#include <unistd.h>

using namespace std;

static map<string, int> counts;
const string title = "totals";
const int stride = 3;

static void fail(const string& why) { throw runtime_error(title + why); }

extern "C" __global__ void fill(float* out) {
  const uint32_t index = threadIdx.x;
  out[index] = min(index * stride, 50U) + sqrt(static_cast<float>(index));
}

int main() {
  vector<float> results(32);
  float* out = nullptr;
  if (cudaMalloc(&out, 128) != cudaSuccess) fail("no memory");
  const auto start = chrono::steady_clock::now();
  fill<<<1, 32>>>(out);
  cudaMemcpy(results.data(), out, 128, cudaMemcpyDeviceToHost);
  for_each(results.begin(), results.end(), [&](float value) { ++counts[to_string(value)]; });
  cout << getpid() << ' ' << (chrono::steady_clock::now() - start).count() << endl;
}
