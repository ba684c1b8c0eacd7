#include <cuglow/mapping.hpp>

#include <fmt/core.h>
#include <cuglow/detail/cpu_driver.hpp>
#include <cuglow/error.hpp>

#include "gl/registration.hpp"

namespace cuglow {

using detail::Registration;

Mapping::Mapping(const StreamRef& stream, std::span<GlResource* const> resources) : stream_(stream) {
  if (resources.size() > max_resources) {
    throw Error{ErrorCode::invalid_argument, "Mapping",
                fmt::format("{} resources are more than the {} that one mapping holds", resources.size(),
                            max_resources),
                "Split them over several mappings"};
  }
  if (resources.empty()) return;
  const ContextScope scope{stream.context()};
  try {
    std::array<CUgraphicsResource, max_resources> handles;
    unsigned count = 0;
    for (const GlResource* resource : resources) {
      if (!resource)
        throw Error{ErrorCode::invalid_argument, "Mapping", "a resource is null", "Leave it out"};
      add(resource->registration());
      if (!first_->staged()) handles[count++] = first_->handle();
    }
    Registration::release_retired();
    first_->group_.sweep();
    if (count > 0) driver().cuGraphicsMapResources(count, handles.data(), stream.handle());
  } catch (...) {
    forget_all();
    throw;
  }
}

Mapping::~Mapping() {
  if (!first_) return;
  try {
    first_->group_.is_current() ? hand_back() : abandon();
  } catch (const std::exception& error) {
    // A destructor cannot report. A failure here is a lost context or storage, which the next call meets too.
    detail::postpone_kernel_fault(error);
    forget_all();
  }
}

void Mapping::unmap() {
  if (!first_) return;
  first_->require_gl_context("Mapping::unmap");
  hand_back();
}

void Mapping::hand_back() {
  Registration* const first = first_;
  forget_all();
  std::array<CUgraphicsResource, max_resources> handles;
  unsigned count = 0;
  bool any_staged = false;
  for (Registration* each = first; each; each = each->next_) {
    if (!each->staged()) handles[count++] = each->handle();
    any_staged |= each->staged();
    // If unmapping fails, each resource tries again before its next use.
    each->abandoned_ = !each->staged();
  }
  const ContextScope scope{stream_.context()};
  for (Registration* each = first; each; each = each->next_) each->before_unmap(stream_);
  const auto& call = driver().cuGraphicsUnmapResources;
  const CUresult result = count > 0 ? call.attempt(count, handles.data(), stream_.handle()) : CUDA_SUCCESS;
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_MAPPED) throw_driver_error(result, call.name);
  for (Registration* each = first; each; each = each->next_) each->abandoned_ = false;
  if (any_staged) stage_back(first);
  for (Registration* each = first; each; each = each->next_) each->after_unmap();
}

void Mapping::stage_back(Registration* first) const {
  const auto written = [](const Registration* each) {
    return each->staged() && each->access_ != Access::read;
  };
  for (Registration* each = first; each; each = each->next_) {
    if (written(each)) each->stage_to_host(stream_);
  }
  // Also when nothing was written, since the next mapping reuses the pinned memory.
  stream_.synchronize();
  for (Registration* each = first; each; each = each->next_) {
    if (written(each)) each->stage_to_gl();
  }
}

// With no GL context, the driver would fail, mark the resources unmapped and lose what was written.
void Mapping::abandon() {
  for (Registration* each = first_; each; each = each->next_) each->abandoned_ = true;
  forget_all();
  stream_.synchronize();
}

Registration& Mapping::held(const GlResource& resource) const {
  Registration& registration = resource.registration();
  if (registration.mapping_ == this) return registration;
  throw Error{ErrorCode::not_mapped, "Mapping", registration.description() + " is not in this mapping",
              "List it in the constructor, and use it before unmap()"};
}

void Mapping::add(Registration& registration) {
  registration.require_unmapped("Mapping");
  if (registration.context_ != stream_.context()) {
    throw Error{ErrorCode::wrong_context, "Mapping",
                registration.description() + " was registered in another CUDA context than the stream's",
                "Use a stream of the resource's context"};
  }
  if (!first_ || &first_->group_ != &registration.group_) registration.require_gl_context("Mapping");
  registration.finish_abandoned_mapping();
  registration.refresh();
  registration.before_map();
  if (registration.staged() && registration.access_ != Access::overwrite) registration.stage_from_gl(stream_);
  link(registration);
}

void Mapping::link(Registration& registration) noexcept {
  registration.mapping_ = this;
  registration.next_ = std::exchange(first_, &registration);
}

void Mapping::drop(Registration& registration) noexcept {
  Registration** place = &first_;
  while (*place != &registration) place = &(*place)->next_;
  *place = registration.next_;
  Mapping{stream_}.link(registration);
}

void Mapping::forget_all() noexcept {
  for (; first_; first_ = first_->next_) first_->mapping_ = nullptr;
}

}  // namespace cuglow
