// What the macros of <cuglow/live.cuh> expand to. Each declaration leaves a record, __cuglow_KIND_NAME, whose
// initial value the host reads from the PTX, where the records stand in the order of the source.
#pragma once

#include <cuglow/detail/live_layout.hpp>

#define CUGLOW_DETAIL_RECORD(Record, kind, name, ...) \
  extern "C" __device__ ::cuglow::layout::Record __cuglow_##kind##_##name = __VA_ARGS__

#define CUGLOW_DETAIL_DECLARE(T, Record, kind, name, ...) \
  extern "C" {                                            \
  __constant__ T name;                                    \
  }                                                       \
  CUGLOW_DETAIL_RECORD(Record, kind, name, __VA_ARGS__)

#define CUGLOW_DETAIL_PARAMETER(T, kind, name, low, high, ...) \
  CUGLOW_DETAIL_DECLARE(                                       \
      T, Parameter, parameter, name,                           \
      ::cuglow::detail::parameter(::cuglow::layout::ParameterKind::kind, low, high, __VA_ARGS__))

#define CUGLOW_DETAIL_RANGED(T, kind, name, initial, low, high)   \
  static_assert(T(low) <= T(initial) && T(initial) <= T(high),    \
                "the default of " #name " is outside its range"); \
  CUGLOW_DETAIL_PARAMETER(T, kind, name, T(low), T(high), T(initial))

#define CUGLOW_DETAIL_BUFFER(Wrapper, kind, T, name, extent)                              \
  static_assert(::cuglow::detail::is_size(extent),                                        \
                "the size of " #name " must be fixed(N), fixed(W, H) or per_pixel()");    \
  static_assert((extent).size.width > 0 && (extent).size.height > 0,                      \
                "the size of " #name " must be positive");                                \
  CUGLOW_DETAIL_DECLARE(::cuglow::Wrapper<decltype(extent)::Of<T>>, Buffer, buffer, name, \
                        {::cuglow::layout::Buffer::kind, (extent).size, sizeof(T),        \
                         ::cuglow::detail::hash(#T), ::cuglow::detail::floats_in(static_cast<T*>(nullptr))})

#define CUGLOW_DETAIL_HOST(Wrapper, kind, T, name)    \
  CUGLOW_DETAIL_DECLARE(                              \
      ::cuglow::Wrapper<T>, HostResource, host, name, \
      ::cuglow::detail::host_resource(::cuglow::layout::HostResource::kind, static_cast<T*>(nullptr)))

// The launch bounds make the assembler fit the kernel to its block.
#define CUGLOW_DETAIL_PASS(is_setup, name, launch)                                                       \
  static_assert(::cuglow::detail::is_valid((launch).pass),                                               \
                "a block of " #name " must have 1 to 1024 threads, and no count may be negative");       \
  CUGLOW_DETAIL_RECORD(Pass, pass, name, ::cuglow::detail::as_setup((launch).pass, is_setup));           \
  static __device__ __forceinline__ void name##_body(const ::cuglow::Thread thread);                     \
  extern "C" __global__ void __launch_bounds__(::cuglow::detail::block_threads((launch).pass))           \
      name(int width, int height, int repetition) {                                                      \
    constexpr bool whole_blocks = (launch).pass.whole_blocks;                                            \
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y; \
    if (!whole_blocks && (x >= width || y >= height)) return;                                            \
    name##_body({{int(x), int(y)},                                                                       \
                 int(y * width + x),                                                                     \
                 {__fdividef(x + 0.5f, width), __fdividef(y + 0.5f, height)},                            \
                 repetition});                                                                           \
  }                                                                                                      \
  static __device__ __forceinline__ void name##_body([[maybe_unused]] const ::cuglow::Thread thread)

namespace cuglow {

template <class T>
using Same = T;

namespace detail {

template <template <class> class Buffer>
struct Sized {
  template <class T>
  using Of = Buffer<T>;
  layout::Size size;
};

template <template <class> class Buffer>
__device__ constexpr bool is_size(Sized<Buffer>) {
  return true;
}
__device__ constexpr bool is_size(long long) { return false; }

__device__ constexpr layout::Parameter parameter(layout::ParameterKind kind, double low, double high,
                                                 double first, double second = 0, double third = 0) {
  return {kind, {first, second, third}, low, high};
}

__device__ constexpr unsigned hash(const char* text) { return *text ? hash(text + 1) * 31 + *text : 0; }

__device__ constexpr int floats_in(const void*) { return 0; }
__device__ constexpr int floats_in(const float*) { return 1; }
__device__ constexpr int floats_in(const float2*) { return 2; }
__device__ constexpr int floats_in(const float3*) { return 3; }
__device__ constexpr int floats_in(const float4*) { return 4; }

__device__ constexpr bool is_const(void*) { return false; }
__device__ constexpr bool is_const(const void*) { return true; }

template <class T>
__device__ constexpr layout::HostResource host_resource(layout::HostResource::Kind kind, T* element) {
  return {kind, sizeof(T), alignof(T), floats_in(element), is_const(element)};
}

__device__ constexpr int block_threads(const layout::Pass& pass) {
  return pass.block[0] * pass.block[1] * pass.block[2];
}

__device__ constexpr bool is_valid(const layout::Pass& pass) {
  for (int axis = 0; axis < 3; ++axis) {
    if (pass.block[axis] < 1 || pass.threads[axis] < 0) return false;
  }
  return block_threads(pass) <= 1024 && pass.shared_bytes >= 0 && pass.repeats >= 0;
}

__device__ constexpr layout::Pass as_setup(layout::Pass pass, bool is_setup) {
  pass.is_setup = is_setup;
  return pass;
}

__device__ inline bool has_key(const unsigned* bits, int key) {
  return key >= 0 && key < layout::key_count && (bits[key / 32] >> key % 32 & 1) != 0;
}

__device__ inline float4 read_input(const layout::Input& input, int x, int y) {
  using Format = layout::InputFormat;
  if (input.width == 0) return {0, 0, 0, 1};
  const long long column = min(max(x, 0), input.width - 1), row = min(max(y, 0), input.height - 1);
  const unsigned long long at = input.top_left + column * input.x_step + row * input.y_step;
  if (input.format == Format::rgba32f) return __ldg(reinterpret_cast<const float4*>(at));
  if (input.format == Format::rgba16) {
    constexpr float scale = 1.0f / 65535;
    const ushort4 words = __ldg(reinterpret_cast<const ushort4*>(at));
    return {words.x * scale, words.y * scale, words.z * scale, words.w * scale};
  }
  constexpr float scale = 1.0f / 255;
  const uchar4 bytes = __ldg(reinterpret_cast<const uchar4*>(at));
  if (input.format == Format::bgrx8) return {bytes.z * scale, bytes.y * scale, bytes.x * scale, 1};
  return {bytes.x * scale, bytes.y * scale, bytes.z * scale, bytes.w * scale};
}

__device__ inline float blend(float a, float b, float t) { return fmaf(b - a, t, a); }
__device__ inline float2 blend(float2 a, float2 b, float t) {
  return {blend(a.x, b.x, t), blend(a.y, b.y, t)};
}
__device__ inline float3 blend(float3 a, float3 b, float t) {
  return {blend(a.x, b.x, t), blend(a.y, b.y, t), blend(a.z, b.z, t)};
}
__device__ inline float4 blend(float4 a, float4 b, float t) {
  return {blend(a.x, b.x, t), blend(a.y, b.y, t), blend(a.z, b.z, t), blend(a.w, b.w, t)};
}

template <class Source>
__device__ auto bilinear(const Source& source, float2 uv) {
  const float x = __saturatef(uv.x) * source.width - 0.5f, y = __saturatef(uv.y) * source.height - 0.5f;
  const int left = __float2int_rd(x), top = __float2int_rd(y);
  const auto row = [&](int at) {
    return blend(source.clamped(left, at), source.clamped(left + 1, at), x - left);
  };
  return blend(row(top), row(top + 1), y - top);
}

}  // namespace detail
}  // namespace cuglow
