#include "live/type_finder.hpp"

#include <algorithm>

namespace cuglow::detail {
TypeFinder::Search TypeFinder::start(const Source& source, const CompileOptions& options, bool precompile,
                                     const std::stop_token& stop) {
  Search search;
  if (policy_ == ChangedLayout::ignore) return search;
  search.policy_ = policy_;
  search.found_ = std::async(std::launch::async, [this, source, options, precompile, stop] {
    if (precompile && !is_warm_) warm_up(source, options, stop);
    return reflector_.reflect(source, options, stop);
  });
  return search;
}

void TypeFinder::warm_up(const Source& source, const CompileOptions& options, const std::stop_token& stop) {
  if (policy_ == ChangedLayout::ignore) return;
  is_warm_ = true;
  reflector_.warm_up(source, options, stop);
}

std::shared_ptr<const ptx::Reflection> TypeFinder::Search::result(
    std::vector<Diagnostic>& diagnostics) const {
  if (policy_ == ChangedLayout::ignore) return nullptr;
  const Reflected& found = found_.get();
  const Severity severity = policy_ == ChangedLayout::refuse ? Severity::warning : Severity::note;
  const auto error = std::ranges::find(found.diagnostics, Severity::error, &Diagnostic::severity);
  if (error != found.diagnostics.end()) {
    Diagnostic& reason = diagnostics.emplace_back(*error);
    reason.severity = severity;
    reason.message.insert(0, "layouts cannot be checked, because a debug build fails: ");
  } else if (policy_ == ChangedLayout::refuse && found.types && found.types->kernels.empty()) {
    diagnostics.push_back({.severity = severity,
                           .message = "layouts cannot be checked, because no kernel has debug information"});
  }
  return found.types;
}

}  // namespace cuglow::detail
