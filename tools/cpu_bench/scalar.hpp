// The benchmark's two scenes, compiled as ordinary C++.
#pragma once

#include <cstdint>
#include <span>

namespace cuglow::bench {

using ScalarScene = void (*)(std::span<std::uint32_t> pixels, int width, int height, float time);

void scalar_default(std::span<std::uint32_t> pixels, int width, int height, float time);
void scalar_raymarcher(std::span<std::uint32_t> pixels, int width, int height, float time);

}  // namespace cuglow::bench
