#pragma once

#include <cuglow/live_program.hpp>
#include <cuglow/reflector.hpp>

#include <atomic>
#include <future>

namespace cuglow::detail {

/// Finds the C++ types of each edit. That is a compile of its own, which runs in parallel with the build and
/// usually ends before the build has been assembled. Several threads may use it at once.
class TypeFinder {
 public:
  /// The types of one edit, on their way. Destroying it waits for them.
  class Search {
   public:
    /// Waits for the types. If there are none, it may add the reason to `diagnostics`.
    std::shared_ptr<const ptx::Reflection> result(std::vector<Diagnostic>& diagnostics) const;

   private:
    friend class TypeFinder;
    ChangedLayout policy_ = ChangedLayout::ignore;
    std::shared_future<Reflected> found_;
  };

  explicit TypeFinder(ChangedLayout policy) : policy_(policy) {}

  /// `source` is frozen, so the types are those of the very text that is built. `precompile` says that the
  /// build precompiles its headers, so this search has the time to do so too.
  [[nodiscard]] Search start(const Source& source, const CompileOptions& options, bool precompile,
                             const std::stop_token& stop);
  void warm_up(const Source& source, const CompileOptions& options, const std::stop_token& stop);

 private:
  ChangedLayout policy_;
  Reflector reflector_;
  std::atomic<bool> is_warm_ = false;
};

}  // namespace cuglow::detail
