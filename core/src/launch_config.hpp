#pragma once

#include <cuglow/launch_mode.hpp>

namespace cuglow::detail {

/// The result points at `attributes`.
inline CUlaunchConfig launch_config(const LaunchShape& shape, CUstream stream, LaunchAttributes attributes) {
  return {.gridDimX = shape.grid.x,
          .gridDimY = shape.grid.y,
          .gridDimZ = shape.grid.z,
          .blockDimX = shape.block.x,
          .blockDimY = shape.block.y,
          .blockDimZ = shape.block.z,
          .sharedMemBytes = shape.shared_bytes,
          .hStream = stream,
          .attrs = const_cast<CUlaunchAttribute*>(attributes.data()),
          .numAttrs = static_cast<unsigned>(attributes.size())};
}

}  // namespace cuglow::detail
