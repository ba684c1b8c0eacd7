// What nvcc declares with no #include: integer types, limits, and the overloads for mixed arguments.
extern "C" __global__ void fill(float* out) {
  const float x = threadIdx.x * 0.125F;
  out[threadIdx.x] = pow(x, 2.2) + pow(x, 2) + fmod(x, 0.3) + sqrt(threadIdx.x) + atan2(x, 1.0) +
                     fmax(x, 1.5) + std::abs(-x) + std::pow(2, x) + sizeof(pow(x, 2.2)) + sizeof(int64_t) +
                     RAND_MAX % 7;
}
