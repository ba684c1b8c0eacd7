// Settings of the device that runs kernels on the CPU. choose_device, in driver.hpp, asks for that device.
#pragma once

namespace cuglow {

class StreamRef;

/// Whether later launches stop at two threads of a block that touch the same shared memory with no barrier
/// between them. It overrides CUGLOW_CHECK_RACES. Throws unsupported_device for `true` on a GPU. Any thread.
void check_races(bool enabled);

/// Stops the kernel that the stream is running, and drops those that are queued on it, with no error. What
/// they have written stays, and copies and events still happen. It does not wait. A GPU cannot do this, so
/// there it throws unsupported_device. Any thread.
void abandon_launches(const StreamRef& stream);

}  // namespace cuglow
