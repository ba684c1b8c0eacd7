#include <cuglow/live_kernel.hpp>

#include "live/program.hpp"

namespace cuglow {

const Function* LiveFunction::current() const noexcept {
  return binding_ && binding_->kernel ? &binding_->kernel->function : nullptr;
}

void LiveFunction::set_attribute(CUfunction_attribute which, int value) const {
  if (const Function* const function = current()) function->set_attribute(which, value);
  if (binding_) binding_->attributes[which] = value;
}

unsigned LiveFunction::cooperative_blocks(const LaunchShape& shape) const {
  if (!ready()) return 0;
  binding_->has_asked_for_grid = true;
  return static_cast<unsigned>(current()->cooperative_blocks(shape));
}

bool LiveFunction::launch(const StreamRef& stream, const LaunchShape& shape, Arguments arguments,
                          LaunchAttributes attributes) const {
  return binding_ && binding_->program &&
         binding_->program->launch(*binding_, stream, shape, arguments, attributes);
}

bool LiveFunction::set_node(CUgraphExec executable, CUgraphNode node, const LaunchShape& shape,
                            Arguments arguments, const LaunchMode& mode) const {
  return ready() && binding_->program->set_node(*binding_, executable, node, shape, arguments, mode);
}

}  // namespace cuglow
