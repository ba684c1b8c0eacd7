#pragma once

#include <cuglow/detail/owned.hpp>
#include <cuglow/gl_resource.hpp>
#include <cuglow/stream.hpp>

#include <memory>
#include <string>

#include "gl/share_group.hpp"

namespace cuglow {
class Mapping;
}

namespace cuglow::detail {

/// The part of a GlResource that stays in place when the resource is moved.
class Registration {
 public:
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  virtual ~Registration() = default;

  /// Destroys it now, or once a GL context is current: without one, the driver frees its handle and leaks the
  /// storage.
  void retire() noexcept;
  /// Destroys what has been waiting for a GL context.
  static void release_retired() noexcept;

  [[nodiscard]] unsigned name() const noexcept { return name_; }
  [[nodiscard]] const ContextRef& context() const noexcept { return context_; }
  [[nodiscard]] CUgraphicsResource handle() const noexcept { return resource_.get(); }
  [[nodiscard]] bool staged() const noexcept { return transfer_ == Transfer::staged; }
  /// Such as "GL buffer 3".
  [[nodiscard]] virtual std::string description() const = 0;

  /// Before GL works on the object: checks the GL context, and that no Mapping holds it.
  void claim_for_gl(const char* call);

  /// The GL objects that a FramebufferImage made, or null. They are kept here so that they follow the
  /// registration into whichever GlImage it is moved to, and are deleted only after it.
  std::shared_ptr<void> own_objects;

 protected:
  Registration(const ContextRef& context, unsigned name, Access access, Transfer transfer, const char* call);

  // These are called with both contexts current.

  /// Before each map: attaches again if the GL storage has changed.
  virtual void refresh() = 0;
  /// Returns the driver's handle, or throws.
  [[nodiscard]] virtual CUgraphicsResource register_with_driver(unsigned flags) = 0;
  /// After refresh(), just before the driver maps it.
  virtual void before_map() {}
  virtual void before_unmap(const StreamRef& /*stream*/) {}
  /// Once GL has the contents back. Any GL context may be current.
  virtual void after_unmap() {}
  virtual void allocate_staging() = 0;
  /// Reads GL, and queues the copy to the device.
  virtual void stage_from_gl(const StreamRef& stream) = 0;
  /// Queues the copy to the host.
  virtual void stage_to_host(const StreamRef& stream) = 0;
  /// Writes GL, after that copy has finished.
  virtual void stage_to_gl() = 0;

  /// Registers the present storage, or makes room to stage it.
  void attach();
  /// Waits for work that uses the storage.
  void detach() noexcept;
  [[nodiscard]] Access access() const noexcept { return access_; }
  [[nodiscard]] bool attached() const noexcept { return attached_; }
  [[nodiscard]] bool has_own_gl_context() const noexcept { return group_.is_current(); }
  [[noreturn]] void throw_changed_while_mapped() const;

 private:
  friend class cuglow::Mapping;

  void require_gl_context(const char* call) const;
  void require_unmapped(const char* call) const;
  /// Ends a Mapping that was destroyed while its GL context was not current.
  void finish_abandoned_mapping();
  void destroy() noexcept;

  ContextRef context_;
  ShareGroup& group_;
  unsigned name_;
  Access access_;
  Transfer transfer_;
  Owned<CUgraphicsResource, &Driver::cuGraphicsUnregisterResource> resource_;
  bool attached_ = false;
  bool abandoned_ = false;
  Mapping* mapping_ = nullptr;
  /// In its Mapping, or among the retired.
  Registration* next_ = nullptr;
};

}  // namespace cuglow::detail
