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

}  // namespace cuglow::run
