// The objects behind the driver's handles. One mutex guards them all. Every entry point holds it, but lets go
// of it for whatever takes long: waiting, copying and decoding a module.
#pragma once

#include <cuglow/ptx/execute/machine.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <type_traits>
#include <vector>

#include "cpu_driver/report.hpp"
#include "cpu_driver/work_queue.hpp"

namespace cuglow::cpu {

namespace execute = ptx::execute;

/// No number is used twice, so a stale handle is always refused.
using Handle = std::uintptr_t;

struct Object {
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;

  /// Adds what kernels can reach through it, unless it is a variable of the module that they are from.
  virtual void expose(execute::Resources& /*resources*/, Handle /*launched_module*/) const {}
  /// Its handle is no longer valid, though queued work may still use it.
  virtual void on_destroy() {}

  Handle handle = 0;
  /// What it is destroyed with: its context, its module or its mipmapped array.
  Handle owner = 0;
  /// How many objects it has been the owner of.
  std::size_t parts = 0;
};

/// What a stream's next work has to wait for.
struct Stream : Object {
  struct Context* context = nullptr;
  /// It takes turns with the default stream.
  bool is_blocking = true;
  Ticket last = 0;
  /// Each launch takes its token. Abandoning them stops this source, and puts a new one in its place.
  std::stop_source launches;
};

struct Context : Object {
  struct Fault {
    SharedReport report;
    Ticket launch;
  };

  /// Each thread's own default stream is this one too, which only orders their work more strictly.
  Stream default_stream;
  Ticket last_of_blocking_streams = 0;
  std::size_t stack_bytes = 1024;
  /// One that no call has returned yet.
  std::optional<Fault> fault;
  /// The last that a call has returned.
  std::optional<Fault> returned_fault;
};

struct Allocation;

struct State {
  std::mutex mutex;
  WorkQueue queue{mutex};
  std::map<Handle, std::shared_ptr<Object>> objects;
  /// Lower numbers name the default streams.
  Handle next_handle = 0x1000;
  /// By address.
  std::map<std::uint64_t, const Allocation*> allocations;
  /// It rises whenever kernels gain or lose something that they can reach.
  std::uint64_t generation = 1;

  unsigned threads = 0;
  std::size_t heap_bytes = std::size_t{8} << 20U;
  bool has_launched = false;
  /// A forked child inherits all of this, but none of the device's threads.
  bool is_forked_child = false;
  /// Empty leaves it to the environment.
  std::optional<bool> checks_races;
  /// Only the queue's thread uses it.
  std::optional<execute::Machine> machine;
};

/// Never destroyed, since the host's static objects may release their resources after exit has stopped the
/// queue.
State& state();

/// Each thread's stack of current contexts.
std::vector<Handle>& context_stack();
Context& current_context();

template <class Foreign>
Handle handle_of(Foreign handle) {
  if constexpr (std::is_pointer_v<Foreign>) {
    return reinterpret_cast<Handle>(handle);
  } else {
    return static_cast<Handle>(handle);
  }
}

/// The handle as the Driver API has it, such as a CUstream.
template <class Foreign>
void hand_out(Foreign& to, const Object& object) {
  if constexpr (std::is_pointer_v<Foreign>) {
    to = reinterpret_cast<Foreign>(object.handle);
  } else {
    to = object.handle;
  }
}

/// Null if there is no such object of that type.
template <class Type>
Type* find_or_null(auto handle) {
  const auto entry = state().objects.find(handle_of(handle));
  return entry == state().objects.end() ? nullptr : dynamic_cast<Type*>(entry->second.get());
}

template <class Type>
Type& find(auto handle, CUresult if_none = CUDA_ERROR_INVALID_HANDLE) {
  Type* const object = find_or_null<Type>(handle);
  if (!object) refuse(if_none);
  return *object;
}

/// Only a context has no owner.
template <class Type>
Type& create(Object* owner) {
  const auto object = std::make_shared<Type>();
  object->handle = state().next_handle++;
  if (owner) {
    object->owner = owner->handle;
    ++owner->parts;
  }
  state().objects.emplace(object->handle, object);
  return *object;
}

/// Its handle and those of its parts end now. Their memory lasts until the work queued so far is done, so
/// work may hold plain pointers, and nothing has to wait.
void destroy(Object& object);

}  // namespace cuglow::cpu
