// Thrust's types and sequential algorithms in a kernel, and its containers in host code.
#include <thrust/binary_search.h>
#include <thrust/complex.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/functional.h>
#include <thrust/pair.h>
#include <thrust/random.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/tuple.h>

extern "C" __global__ void fill(float* out) {
  thrust::default_random_engine engine(threadIdx.x + 1);
  thrust::uniform_int_distribution<int> digit(0, 9);
  const thrust::complex<float> z(threadIdx.x, 2);
  float levels[] = {(z * z).real(), z.imag(), static_cast<float>(digit(engine)), 7};
  thrust::transform(thrust::seq, levels, levels + 4, levels, thrust::negate<float>());
  thrust::sort(thrust::seq, levels, levels + 4);
  const auto both = thrust::make_tuple(thrust::reduce(thrust::seq, levels, levels + 4),
                                       thrust::lower_bound(thrust::seq, levels, levels + 4, -3.0F) - levels);
  out[threadIdx.x] = levels[1] + thrust::get<0>(both) + thrust::get<1>(both) +
                     *thrust::max_element(thrust::seq, levels, levels + 4);
}

int main() {
  thrust::device_vector<float> results(32);
  fill<<<1, 32>>>(thrust::raw_pointer_cast(results.data()));
}
