#pragma once

#include <cuglow/kernel.hpp>

namespace cuglow::run {

/// A launch by the program, through whichever entry point.
struct Launch {
  /// A CUfunction, or a CUkernel in its place.
  CUfunction kernel;
  LaunchShape shape;
  /// Never null: the default streams go by their own names.
  CUstream stream;
  /// As cuLaunchKernel takes them. The arguments are in one or the other.
  void** values;
  void** extra;
  LaunchAttributes attributes;
};

/// `extra` is null, or a list of keys and values. This finds the buffer with all the arguments there, if any.
inline const std::byte* packed_arguments(void** extra) {
  const auto key = [&] { return reinterpret_cast<std::uintptr_t>(*extra); };
  for (; extra && key() != CU_LAUNCH_PARAM_END_AS_INT; extra += 2) {
    if (key() == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) return static_cast<const std::byte*>(extra[1]);
  }
  return nullptr;
}

}  // namespace cuglow::run
