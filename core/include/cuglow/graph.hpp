// CUDA graphs: an owner for a host that has none of its own, and the questions that following one needs.
#pragma once

#include <cuglow/launch_mode.hpp>
#include <cuglow/stream.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace cuglow {

/// A view of a graph, and of the executable graph that was instantiated from it.
struct GraphRef {
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
};

/// Owns a captured graph and its executable form. One thread at a time may use it.
class Graph {
 public:
  /// Whether this process's device has graphs. Every GPU does, and the CPU device does not.
  [[nodiscard]] static bool is_supported();

  /// Captures what `work` queues on `stream`, and runs none of it. Other threads are not restricted
  /// meanwhile. If `work` throws, the stream leaves the capture first. Throws unsupported_device where there
  /// are no graphs.
  Graph(const StreamRef& stream, const std::function<void()>& work);
  Graph(Graph&& other) noexcept;
  Graph& operator=(Graph&& other) noexcept;
  /// A replay that has been queued still runs.
  ~Graph();

  /// Valid while this object lives.
  operator GraphRef() const& noexcept { return handles_; }
  operator GraphRef() const&& = delete;

  void launch(const StreamRef& stream) const;

 private:
  explicit Graph(const ContextRef& context) noexcept : context_(context) {}

  ContextRef context_;
  GraphRef handles_;
};

/// Queues a replay. Any thread.
void launch_graph(const StreamRef& stream, CUgraphExec executable);

/// Whether work that is queued on the stream now goes into a graph instead of running. Any thread.
[[nodiscard]] bool is_capturing(const StreamRef& stream);

struct Capture {
  /// No other capture in the process has it, whereas the driver reuses the handles of graphs.
  std::uint64_t id = 0;
  CUgraph graph = nullptr;
};
/// The capture that the stream is in, unless there is none or an error has spoiled it. Any thread.
[[nodiscard]] std::optional<Capture> capture_of(const StreamRef& stream);

/// Keeps `share` until the graph, its copies and their executable forms have all been destroyed, and their
/// replays have finished. A thread of the driver's then drops it, so that must not call CUDA.
void tie_to_graph(const ContextRef& context, CUgraph graph, std::shared_ptr<const void> share);

/// A kernel node as it stands in a graph. The pointers are valid until the node is changed or destroyed.
struct KernelNode {
  CUgraphNode handle = nullptr;
  /// A CUfunction, or a CUkernel in its place.
  CUfunction kernel = nullptr;
  LaunchShape shape{};
  /// A programmatic dependency is not among it, as that belongs to an edge.
  LaunchMode mode{};
  /// As cuLaunchKernel takes them. The arguments are in one or the other.
  void** values = nullptr;
  void** extra = nullptr;
  bool is_in_child_graph = false;
};

struct GraphContents {
  /// In the driver's order, with a child graph's nodes in its place.
  std::vector<KernelNode> kernels{};
  /// The driver does not show what is in their bodies.
  bool has_conditional_nodes = false;
};
/// No other thread may use the graph meanwhile.
[[nodiscard]] GraphContents contents_of(const ContextRef& context, CUgraph graph);

}  // namespace cuglow
