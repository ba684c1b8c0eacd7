#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "run/engine/original.hpp"

namespace cuglow::run {

/// What the program's host code, which cannot change, relies on in a file's device code. Any thread may use
/// it.
class Contract {
 public:
  void set_original(std::shared_ptr<const Original> original);
  [[nodiscard]] std::shared_ptr<const Original> original() const;
  /// A kernel that the program has launched may not go away.
  void require(const KernelName& kernel);

  /// An error that says "restart needed" for each way in which `edited` would not fit the host code.
  [[nodiscard]] std::vector<Diagnostic> breaches(const ptx::Module& edited) const;

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Original> original_;
  /// Comparable names.
  std::set<std::string> required_;
};

}  // namespace cuglow::run
