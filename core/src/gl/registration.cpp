#include "gl/registration.hpp"

#include <cuglow/detail/cpu_driver.hpp>
#include <cuglow/error.hpp>
#include <cuglow/mapping.hpp>

#include <atomic>

namespace cuglow {
namespace detail {
namespace {

std::atomic<Registration*> first_retired = nullptr;

unsigned register_flags(Access access) {
  switch (access) {
    case Access::read: return CU_GRAPHICS_REGISTER_FLAGS_READ_ONLY;
    case Access::overwrite: return CU_GRAPHICS_REGISTER_FLAGS_WRITE_DISCARD;
    case Access::read_write: break;
  }
  return CU_GRAPHICS_REGISTER_FLAGS_NONE;
}

}  // namespace

Registration::Registration(const ContextRef& context, unsigned name, Access access, Transfer transfer,
                           const char* call)
    : context_(context),
      group_(ShareGroup::current(call)),
      name_(name),
      access_(access),
      transfer_(transfer) {
  release_retired();
  group_.sweep();
}

void Retire::operator()(Registration* registration) const noexcept { registration->retire(); }

void Registration::retire() noexcept {
  if (mapping_) mapping_->drop(*this);
  if (!handle() || !context_.alive() || has_gl_context()) return destroy();
  next_ = first_retired;
  while (!first_retired.compare_exchange_weak(next_, this)) continue;
}

void Registration::release_retired() noexcept {
  if (!first_retired) return;
  Registration* next = first_retired.exchange(nullptr);
  while (next) std::exchange(next, next->next_)->destroy();
}

void Registration::destroy() noexcept {
  try {
    // The driver takes any GL context for this, but a staged resource needs its own.
    if (!staged() || group_.is_current()) finish_abandoned_mapping();
  } catch (const std::exception& error) {
    // The CUDA context or the GL object has gone, so there is nothing to hand back.
    postpone_kernel_fault(error);
    abandoned_ = false;
  }
  detach();
  delete this;
}

void Registration::attach() {
  detach();
  if (!staged()) {
    try {
      resource_ = {context_, register_with_driver(register_flags(access_))};
      transfer_ = Transfer::shared;
    } catch (const Error& error) {
      if (transfer_ == Transfer::shared || error.code() != ErrorCode::gl_cannot_share) throw;
      transfer_ = Transfer::staged;
    }
  }
  if (staged()) allocate_staging();
  attached_ = true;
}

void Registration::detach() noexcept {
  resource_ = {};
  attached_ = false;
}

void Registration::claim_for_gl(const char* call) {
  require_gl_context(call);
  require_unmapped(call);
  finish_abandoned_mapping();
}

void Registration::finish_abandoned_mapping() {
  if (!abandoned_) return;
  // The mapping's own stream may have gone.
  const Stream stream{context_};
  Mapping mapping{stream};
  abandoned_ = false;
  mapping.link(*this);
  mapping.hand_back();
}

void Registration::require_gl_context(const char* call) const {
  if (group_.is_current()) return;
  throw Error{ErrorCode::wrong_gl_context, call,
              "the GL context that " + description() + " was registered in is not current on this thread",
              "Make it current first, or one that shares objects with it"};
}

void Registration::require_unmapped(const char* call) const {
  if (!mapping_) return;
  throw Error{ErrorCode::already_mapped, call, description() + " is already mapped",
              "End the other Mapping first, and list each resource once"};
}

void Registration::throw_changed_while_mapped() const {
  throw Error{ErrorCode::stale_storage, "Mapping::unmap",
              description() + " was deleted or given other storage while it was mapped",
              "Keep GL away from it until the Mapping has ended"};
}

}  // namespace detail

GlResource::GlResource(detail::RegistrationPointer registration) noexcept
    : registration_(std::move(registration)) {}

unsigned GlResource::name() const { return registration().name(); }

CUgraphicsResource GlResource::handle() const { return registration().handle(); }

bool GlResource::staged() const { return registration().staged(); }

detail::Registration& GlResource::registration() const {
  if (registration_) return *registration_;
  throw Error{ErrorCode::invalid_argument, "GlResource", "the resource has been moved from",
              "Use the object that it was moved to"};
}

}  // namespace cuglow
