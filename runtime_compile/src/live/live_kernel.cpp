#include <cuglow/live_kernel.hpp>

#include <fmt/core.h>
#include <cuglow/error.hpp>

#include "live/program.hpp"

namespace cuglow {

const Function* LiveFunction::current() const noexcept {
  return binding_ && binding_->kernel ? &binding_->kernel->function : nullptr;
}

void LiveFunction::set_attribute(CUfunction_attribute which, int value) const {
  if (const Function* const function = current()) function->set_attribute(which, value);
  if (binding_) binding_->attributes[which] = value;
}

bool LiveFunction::launch(const StreamRef& stream, const LaunchShape& shape, Arguments arguments,
                          LaunchAttributes attributes) const {
  if (!ready()) return false;
  if (arguments.values.size() != binding_->signature.size()) {
    throw Error{ErrorCode::signature_mismatch, "LiveFunction::launch",
                fmt::format("'{}' was declared with {} parameters and got {} arguments", binding_->name,
                            binding_->signature.size(), arguments.values.size()),
                "Pass one value for each parameter"};
  }
  binding_->program->launch(*binding_->kernel, stream, shape, arguments, attributes);
  if (!shape.empty()) binding_->last_shape = shape;
  return true;
}

}  // namespace cuglow
