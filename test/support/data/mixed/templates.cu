// Template kernels exist for the launches in host code, however those come by their arguments.
#include <iostream>
#include <vector>

template <class T, int Block = 32>
__global__ void scale(T* data, T factor) {
  data[threadIdx.x % Block] *= factor;
}

template <class Operation>
__global__ void apply(float* data, Operation operation) {
  data[threadIdx.x] = operation(data[threadIdx.x]);
}

struct Negate {
  __device__ float operator()(float value) const { return -value; }
};

template __global__ void scale<char, 8>(char*, char);

template <class T>
void run(T* data, int threads) {
  std::cout << threads;
  switch (threads) {
    case 64: scale<T, 64><<<1, 64>>>(data, 2); break;
    default: scale<<<1, threads>>>(data, T{3});
  }
}

void (*const scalers[])(int*, int) = {scale<int, 1>, scale<int, 2>};
unsigned* data_;

template <class T>
class Runner {
 public:
  void go() { scale<<<1, 4>>>(data_, T{1}); }

 private:
  T* data_ = nullptr;
};

extern "C" __global__ void fill(float* out) { out[threadIdx.x] = Negate{}(threadIdx.x); }

int main() {
  double* wide = nullptr;
  float *first = nullptr, *second = nullptr;
  constexpr int block = 16;
  std::vector<int> sizes{1, 2};
  run(wide, sizes[0]);
  scale<float, block><<<1, block>>>(first, 1);
  apply<<<1, 32>>>(second, Negate());
  const auto again = [&](long* first) { scale<<<1, 1>>>(first, 1L); };
  again(nullptr);
  Runner<short> runner;
  runner.go();
}
