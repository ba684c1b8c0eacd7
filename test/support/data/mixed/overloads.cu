// Each result changes if an overload, a specialisation or an operator is lost with the host code.
#include <cstdint>
#include <cstdio>
#include <iostream>
#include <type_traits>

template <class T>
struct Weight {
  static constexpr int value = 1;
};
template <>
struct Weight<short> {
  static constexpr int value = 2;
};

long describe(long value) { return std::cout << value ? 1 : 0; }
__device__ char describe(int) { return 0; }

namespace geometry {
struct Point {
  int x;
};
__host__ __device__ inline int operator+(Point a, Point b) { return a.x * b.x; }
__host__ __device__ inline int measure(Point point) { return point.x + 7; }
std::ostream& operator<<(std::ostream& out, Point point) { return out << point.x; }
}  // namespace geometry

template <class T>
__device__ int measure(T) {
  return -1;
}

template <>
struct Weight<long> {
  static constexpr int value = 3;
};
static_assert(Weight<int64_t>::value == 3 && BYTE_ORDER == LITTLE_ENDIAN);
__global__ void take(Weight<int64_t>, uint64_t) {}

struct Owner {
  ~Owner() { std::cout << "gone"; }
};

extern "C" __global__ void fill(float* out) {
  const geometry::Point point{3};
  const int results[] = {Weight<short>::value, sizeof(describe(1L)),
                         sizeof(describe(1)),  point + point,
                         measure(point),       std::is_trivially_destructible<Owner>::value};
  out[threadIdx.x] = results[threadIdx.x % 6];
}

int main() { std::cout << geometry::Point{1}; }
