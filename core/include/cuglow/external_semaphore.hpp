#pragma once

#include <cuglow/file_descriptor.hpp>
#include <cuglow/stream.hpp>

#include <cstdint>

namespace cuglow {

/// What both kinds of VkSemaphore have in common. Waits and signals are queued on a stream of the semaphore's
/// context, or else throw wrong_context. They order that stream alone, never block the host, and allocate
/// nothing. All of them must have finished before the semaphore is destroyed. Any thread may use it.
///
/// The constructors take a `file` of VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT. They throw
/// invalid_argument if the driver refuses it, and unsupported_device on the CPU device.
class ExternalSemaphore {
 public:
  /// Null after a move, when waiting and signalling throw invalid_argument.
  [[nodiscard]] CUexternalSemaphore handle() const noexcept { return handle_; }

 protected:
  ExternalSemaphore(const ContextRef& context, FileDescriptor file, CUexternalSemaphoreHandleType type);
  ExternalSemaphore(ExternalSemaphore&& other) noexcept;
  ExternalSemaphore& operator=(ExternalSemaphore&& other) noexcept;
  ~ExternalSemaphore();

  void queue_wait(const StreamRef& stream, std::uint64_t value) const;
  void queue_signal(const StreamRef& stream, std::uint64_t value) const;

 private:
  void require_usable_on(const StreamRef& stream, const char* call) const;

  ContextRef context_;
  CUexternalSemaphore handle_ = nullptr;
};

/// A VkSemaphore of VK_SEMAPHORE_TYPE_BINARY. Each signal serves one wait, so a frame needs two of them.
class BinarySemaphore : public ExternalSemaphore {
 public:
  BinarySemaphore(const ContextRef& context, FileDescriptor file);

  /// Holds back later work on `stream` until the semaphore is signalled. Submit that signal first.
  void wait(const StreamRef& stream) const { queue_wait(stream, 0); }
  /// Signals once the earlier work on `stream` is done. Call it before submitting Vulkan's wait.
  void signal(const StreamRef& stream) const { queue_signal(stream, 0); }
};

/// A VkSemaphore of VK_SEMAPHORE_TYPE_TIMELINE. One can order both directions of every frame.
class TimelineSemaphore : public ExternalSemaphore {
 public:
  TimelineSemaphore(const ContextRef& context, FileDescriptor file);

  /// Holds back later work on `stream` until the semaphore reaches `value`. Submit that signal first,
  /// although Vulkan does not ask for it: a reload may block this thread's next launch until the stream has
  /// drained.
  void wait(const StreamRef& stream, std::uint64_t value) const { queue_wait(stream, value); }
  /// Sets it to `value`, which must be above its value by then, once the earlier work on `stream` is done.
  void signal(const StreamRef& stream, std::uint64_t value) const;
};

}  // namespace cuglow
