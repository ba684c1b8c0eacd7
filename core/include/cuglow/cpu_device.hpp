// Settings of the device that runs kernels on the CPU. choose_device, in driver.hpp, asks for that device.
#pragma once

namespace cuglow {

/// Whether later launches stop at two threads of a block that touch the same shared memory with no barrier
/// between them. It overrides CUGLOW_CHECK_RACES. Throws unsupported_device for `true` on a GPU. Any thread.
void check_races(bool enabled);

}  // namespace cuglow
