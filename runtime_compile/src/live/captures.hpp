#pragma once

#include <cuglow/graph.hpp>

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "live/binding.hpp"

namespace cuglow::detail {

/// Which kernel the host launched. A graph that is not followed asks nothing of later builds, so this does
/// not keep the host's Binding, and has what it takes to make another.
struct CapturedKernel {
  explicit CapturedKernel(Binding& launched);

  std::weak_ptr<Binding> binding;
  std::string name;
  std::vector<ParameterType> signature;
  Need need;
  std::map<CUfunction_attribute, int> attributes;
};

/// A copy of a launch's arguments.
class SavedArguments {
 public:
  SavedArguments(std::span<const ParameterType> signature, const void* const* values);
  SavedArguments(SavedArguments&&) noexcept = default;
  SavedArguments& operator=(SavedArguments&&) noexcept = default;

  /// The values, end to end.
  [[nodiscard]] const std::vector<std::byte>& bytes() const noexcept { return bytes_; }
  [[nodiscard]] std::span<const void* const> values() const noexcept { return values_; }

 private:
  std::vector<std::byte> bytes_;
  std::vector<const void*> values_;
};

/// What the guard knew of the memory that a launch's arguments lead to.
struct CapturedBounds {
  std::vector<std::size_t> extents{};
  /// A swap may come when the driver no longer knows these, as it does not for a GL buffer that is unmapped.
  std::vector<ptx::MemoryRange> memory{};
};

/// What a kernel node does not tell of the launch that made it.
struct CapturedLaunch {
  CapturedKernel kernel;
  CUfunction function;
  SavedArguments arguments;
  CapturedBounds bounds;
  LaunchMode mode;
};

/// What one graph has captured of a program.
struct CaptureRecord {
  /// The builds that the graph refers to. The graph owns this list, so the pointer expires with the graph.
  using Keepers = std::vector<std::shared_ptr<const void>>;

  Capture capture;
  std::weak_ptr<Keepers> keepers;
  std::vector<CapturedLaunch> launches{};
  /// The kernels that were not ready, and so made no node.
  std::vector<CapturedKernel> skipped{};
  /// A variable whose address went into the graph, or empty.
  std::string variable{};
  /// If so, an executable form may be running another build than the graph's nodes name.
  bool was_followed = false;
};

/// The captures whose graphs are still alive, the newest first.
class Captures {
 public:
  /// Also makes the graph keep `build`, unless that is null. The result is valid until the next call.
  CaptureRecord& record_for(const ContextRef& context, const Capture& capture,
                            std::shared_ptr<const void> build);
  std::list<CaptureRecord>& alive();

 private:
  std::list<CaptureRecord> records_;
};

}  // namespace cuglow::detail
