#pragma once

#include <string_view>
#include <vector>

#include "live/build.hpp"

namespace cuglow::detail {

/// Gathers what a new build lays out differently from the running one, of the data that the host provides.
class LayoutCheck {
 public:
  /// Both builds must outlive it.
  LayoutCheck(const Build& running, const Build& next) : running_(running), next_(next) {}

  /// `name` is the host's name for the kernel, which is `before` in the running build and `after` in the
  /// next.
  void add_kernel(const std::string& name, const LoadedKernel& before, const LoadedKernel& after);
  void add_variable(std::string_view name);

  [[nodiscard]] const std::vector<LayoutChange>& changes() const { return changes_; }
  /// One for each kernel or variable that has changed.
  [[nodiscard]] std::vector<Diagnostic> diagnostics(Severity severity) const;

 private:
  void add(const std::string& owner, const std::vector<ptx::LayoutDifference>& differences,
           Diagnostic opening);

  const Build &running_, &next_;
  std::vector<LayoutChange> changes_;
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace cuglow::detail
