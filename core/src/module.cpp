#include <cuglow/module.hpp>

#include <fmt/core.h>
#include <cuglow/error.hpp>

namespace cuglow {
namespace {

void check_lookup(CUresult result, const char* call, const std::string& symbol) {
  if (result == CUDA_ERROR_NOT_FOUND) {
    throw Error{ErrorCode::not_found, call, fmt::format("the module has no symbol '{}'", symbol),
                "Use the name as it stands in the PTX, which is mangled unless it is extern \"C\"",
                static_cast<int>(result)};
  }
  if (result != CUDA_SUCCESS) throw_driver_error(result, call);
}

}  // namespace

Module::Module(const ContextRef& context, const void* image) {
  if (!image) {
    throw Error{ErrorCode::invalid_argument, "Module", "there is no code to load",
                "Check that compiling and assembling succeeded; their diagnostics say why not"};
  }
  const ContextScope scope{context};
  CUmodule handle = nullptr;
  driver().cuModuleLoadData(&handle, image);
  module_ = {context, handle};
}

Function Module::function(const std::string& symbol) const {
  const ContextScope scope{module_.context()};
  const auto& get = driver().cuModuleGetFunction;
  CUfunction function = nullptr;
  check_lookup(get.attempt(&function, handle(), symbol.c_str()), get.name, symbol);
  return {module_.context(), function};
}

DeviceSpan<std::byte> Module::variable_bytes(const std::string& symbol, std::size_t element_size) const {
  const ContextScope scope{module_.context()};
  const auto& get = driver().cuModuleGetGlobal;
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  check_lookup(get.attempt(&address, &bytes, handle(), symbol.c_str()), get.name, symbol);
  if (bytes % element_size != 0) {
    throw Error{ErrorCode::size_mismatch, "Module::variable",
                fmt::format("'{}' has {} bytes, which is no multiple of {}", symbol, bytes, element_size),
                "Use the variable's own type, or its element type if it is an array"};
  }
  return {address, bytes};
}

}  // namespace cuglow
