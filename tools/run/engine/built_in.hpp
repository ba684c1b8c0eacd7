// Questions to the driver about the code that the program was built with.
#pragma once

#include <cuglow/context.hpp>

#include <optional>
#include <string>
#include <vector>

#include "run/engine/allocations.hpp"
#include "run/shared/names.hpp"

namespace cuglow::run {

struct BuiltInModule {
  ContextRef context;
  CUmodule handle = nullptr;

  [[nodiscard]] std::vector<std::string> kernel_symbols() const;
  [[nodiscard]] std::optional<Memory> variable(const std::string& symbol) const;
  bool operator==(const BuiltInModule&) const = default;
};

/// A kernel of the program's, in one context.
struct BuiltInKernel {
  struct Parameter {
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  /// `launched` is a CUfunction, or a CUkernel in its place. Nothing if the driver does not know it. Throws
  /// no_driver if the driver is too old to name kernels.
  static std::optional<BuiltInKernel> identify(const ContextRef& context, CUfunction launched);

  [[nodiscard]] std::vector<Parameter> parameters() const;

  BuiltInModule module;
  /// As the program passes it.
  CUfunction launched;
  CUfunction function;
  std::string symbol;
  KernelName name;
};

}  // namespace cuglow::run
