// Whether CUDA can share memory with the current GL context, and what to do when it cannot.
#include "gl/gl_driver.hpp"

#include <fmt/core.h>
#include <cuglow/error.hpp>
#include <cuglow/gl_info.hpp>

#include <array>

#include "driver_error.hpp"
#include "gl/share_group.hpp"

namespace cuglow {
namespace {

std::string gl_string(GLenum name) {
  const GLubyte* const text = glGetString(name);
  return text ? reinterpret_cast<const char*>(text) : "";
}

const char* remedy_for(const GlInfo& gl) {
  if (gl.renderer.starts_with("D3D12"))
    return "WSL cannot share memory between CUDA and GL: run on native Linux, or use Transfer::staged";
  if (gl.vendor.starts_with("NVIDIA")) {
    return "Check that CUDA_VISIBLE_DEVICES does not hide that GPU, and that libcuda and NVIDIA's GL "
           "libraries are of the same driver version";
  }
  return "Run GL on the NVIDIA GPU: on a hybrid laptop set __NV_PRIME_RENDER_OFFLOAD=1 "
         "__GLX_VENDOR_LIBRARY_NAME=nvidia; elsewhere install the driver's GL libraries, which a container "
         "gets with NVIDIA_DRIVER_CAPABILITIES=all";
}

}  // namespace

const detail::GlDriver& detail::gl_driver() {
  driver();
  static const GlDriver table{.get_devices = CUGLOW_DRIVER_CALL(cuGLGetDevices, 6050),
                              .register_buffer = CUGLOW_DRIVER_CALL(cuGraphicsGLRegisterBuffer, 3000),
                              .register_image = CUGLOW_DRIVER_CALL(cuGraphicsGLRegisterImage, 3000)};
  return table;
}

GlInfo current_gl_info() {
  detail::require_gl_context("current_gl_info");
  return {gl_string(GL_VENDOR), gl_string(GL_RENDERER), gl_string(GL_VERSION)};
}

Device current_gl_device() {
  const auto& get_devices = detail::gl_driver().get_devices;
  const GlInfo gl = current_gl_info();
  if (detail::cpu_driver()) {
    throw Error{ErrorCode::gl_cannot_share, get_devices.name,
                "kernels run on the CPU device, which shares no memory with GL",
                "Use Context::primary() and Transfer::shared_or_staged, which copies through the host",
                CUDA_ERROR_NOT_SUPPORTED};
  }
  std::array<CUdevice, 8> devices{};
  unsigned count = 0;
  const CUresult result = get_devices.attempt(&count, devices.data(), devices.size(), CU_GL_DEVICE_LIST_ALL);
  if (result == CUDA_SUCCESS && count > 0) return Device{devices.front()};
  throw Error{ErrorCode::gl_cannot_share, get_devices.name,
              fmt::format("GL runs on '{}', which CUDA cannot share memory with [{}]", gl.renderer,
                          detail::result_name(result)),
              remedy_for(gl), static_cast<int>(result)};
}

Context Context::for_current_gl() { return primary(current_gl_device()); }

void detail::throw_registration_error(CUresult result, const char* call, const ContextRef& context) {
  const Device gl_device = current_gl_device();
  if (gl_device != context.device()) {
    throw Error{ErrorCode::gl_cannot_share, call,
                fmt::format("GL runs on GPU {} ({}) and the CUDA context on GPU {} ({})", gl_device.handle(),
                            gl_device.name(), context.device().handle(), context.device().name()),
                "Use Context::for_current_gl()", static_cast<int>(result)};
  }
  if (result == CUDA_ERROR_OPERATING_SYSTEM || result == CUDA_ERROR_UNKNOWN) {
    const GlInfo gl = current_gl_info();
    throw Error{ErrorCode::gl_cannot_share, call,
                fmt::format("the driver will not share memory with GL on '{}' [{}]", gl.renderer,
                            result_name(result)),
                remedy_for(gl), static_cast<int>(result)};
  }
  throw_driver_error(result, call);
}

}  // namespace cuglow
