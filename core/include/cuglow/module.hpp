#pragma once

#include <cuglow/detail/owned.hpp>
#include <cuglow/device_span.hpp>
#include <cuglow/kernel.hpp>

#include <string>

namespace cuglow {

/// Loaded code. Loading and unloading wait for all work in the context, so keep both off the frame path.
/// Any thread may use it. Names are the symbols in the PTX; a missing one throws not_found.
class Module {
 public:
  /// `image` is a cubin, a fatbin or PTX ending in a null. The driver assembles PTX on the spot and holds up
  /// every other thread's launches meanwhile. A null or empty one throws invalid_argument.
  Module(const ContextRef& context, const void* image);
  Module(const ContextRef& context, std::span<const std::byte> cubin)
      : Module(context, cubin.empty() ? nullptr : cubin.data()) {}

  [[nodiscard]] CUmodule handle() const noexcept { return module_.get(); }

  [[nodiscard]] Function function(const std::string& symbol) const;
  template <class... Parameters>
  [[nodiscard]] Kernel<Parameters...> kernel(const std::string& symbol) const {
    return Kernel<Parameters...>{function(symbol)};
  }

  /// A __device__ or __constant__ variable. Throws size_mismatch unless it is a whole number of T.
  template <class T>
  [[nodiscard]] DeviceSpan<T> variable(const std::string& symbol) const {
    return variable_bytes(symbol, sizeof(T)).template as<T>();
  }

 private:
  [[nodiscard]] DeviceSpan<std::byte> variable_bytes(const std::string& symbol,
                                                     std::size_t element_size) const;

  detail::Owned<CUmodule, &Driver::cuModuleUnload> module_;
};

}  // namespace cuglow
