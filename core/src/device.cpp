#include <cuglow/device.hpp>

#include <fmt/core.h>
#include <cuglow/driver.hpp>
#include <cuglow/error.hpp>

#include <array>

namespace cuglow {

Device Device::at(int ordinal) {
  const std::vector<Device> devices = all();
  if (ordinal < 0 || ordinal >= std::ssize(devices)) {
    throw Error{ErrorCode::no_device, "Device::at",
                fmt::format("there is no GPU {}: the driver sees {}", ordinal, devices.size()),
                "Count from 0, and check that CUDA_VISIBLE_DEVICES does not hide it"};
  }
  return devices[static_cast<std::size_t>(ordinal)];
}

std::vector<Device> Device::all() {
  int count = 0;
  driver().cuDeviceGetCount(&count);
  std::vector<Device> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    CUdevice handle = 0;
    driver().cuDeviceGet(&handle, ordinal);
    devices.emplace_back(handle);
  }
  return devices;
}

std::string Device::name() const {
  std::array<char, 256> name{};
  driver().cuDeviceGetName(name.data(), static_cast<int>(name.size()), handle_);
  return name.data();
}

int Device::attribute(CUdevice_attribute which) const {
  int value = 0;
  driver().cuDeviceGetAttribute(&value, which, handle_);
  return value;
}

int Device::compute_capability() const {
  return 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

bool Device::has_watchdog() const { return attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0; }

}  // namespace cuglow
