#include "common/vulkan/calls.hpp"

#include <cuglow/detail/shared_library.hpp>
#include <cuglow/error.hpp>

namespace cuglow::tools::vulkan {
namespace {

template <class Pointer>
void load_call(Pointer& pointer, const detail::SharedLibrary& loader, const char* name) {
  pointer = loader.find<Pointer>(name);
  if (!pointer)
    throw Error{ErrorCode::no_driver, name, "Vulkan's loader lacks it", "Install one for Vulkan 1.2"};
}

}  // namespace

void load_calls() {
  const auto loader = detail::SharedLibrary::open("libvulkan.so.1");
  if (!loader) throw Error{ErrorCode::no_driver, "opening Vulkan", loader.failure(), "Install libvulkan1"};
#define CUGLOW_LOAD_VULKAN_CALL(name) load_call(name, loader, #name);
  CUGLOW_VULKAN_CALLS(CUGLOW_LOAD_VULKAN_CALL)
#undef CUGLOW_LOAD_VULKAN_CALL
}

void check(VkResult result, const char* call) {
  switch (result) {
    case VK_SUCCESS:
    case VK_SUBOPTIMAL_KHR: return;
    case VK_ERROR_LAYER_NOT_PRESENT:
      throw Error{ErrorCode::no_driver, call, "the validation layers are missing",
                  "Install vulkan-validationlayers"};
    case VK_ERROR_INCOMPATIBLE_DRIVER:
      throw Error{ErrorCode::no_driver, call, "there is no Vulkan driver",
                  "Install one, or name its ICD file in VK_DRIVER_FILES"};
    case VK_ERROR_EXTENSION_NOT_PRESENT:
    case VK_ERROR_FEATURE_NOT_PRESENT:
      throw Error{ErrorCode::unsupported_device, call, "this Vulkan lacks an extension or a feature",
                  "Use NVIDIA's driver"};
    case VK_TIMEOUT:
      throw Error{ErrorCode::driver_failure, call, "the queue did not get that far in time",
                  "Check that each wait has its signal"};
    default:
      throw Error{ErrorCode::driver_failure, call, "Vulkan failed with VkResult " + std::to_string(result),
                  "Run again under the validation layers"};
  }
}

}  // namespace cuglow::tools::vulkan
