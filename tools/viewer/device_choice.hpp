// Decides where kernels run, from --device and --check-races.
#pragma once

#include <cuglow/error.hpp>

#include "viewer/options.hpp"

namespace cuglow::viewer {

/// Opens the device that the options ask for or, if they name none and neither does CUGLOW_DEVICE, `usual`.
/// Call it before any thread has started, since it may start the program again.
void open_device(const Options& options, DeviceChoice usual);

/// Whether NVRTC and the CPU device's driver are both there.
bool can_render_on_cpu();
/// If the GPU is what is lacking and the CPU would do, throws a Failure that adds so to the error.
void advise_cpu_device(const Error& error);

/// Whether the device that is open is the CPU.
bool runs_on_cpu();
/// "GPU" or "CPU device", for messages.
const char* device_noun();

}  // namespace cuglow::viewer
