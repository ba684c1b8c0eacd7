#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "run/engine/graph_node.hpp"
#include "run/engine/shortcuts.hpp"

namespace cuglow::run {

/// One of the program's executable graphs. The program's own graph always has the built-in kernels, so it
/// finds there what it put there. Just before each replay, the executable form's nodes are pointed at the
/// code that a launch would run. Any thread may use it.
class Executable {
 public:
  /// The context that the graph's kernels are in must be current.
  Executable(CUgraphExec handle, CUgraph graph);

  [[nodiscard]] bool has_kernels() const noexcept { return !nodes_.empty(); }

  /// `queue` launches the executable graph, and is called once unless this throws first.
  void replay(CUstream stream, const std::function<void()>& queue);

  // The program has changed the executable graph, which has put the built-in code back where it did.
  void note_set(const KernelNode& node);
  void note_update(CUgraph from);
  /// The driver cannot reach a node of the executable graph once the graph's own node has gone.
  void before_destroying(CUgraphNode node);

 private:
  struct Node {
    GraphNode state;
    Shortcut shortcut{};
  };
  /// Each edge, as the positions of its two nodes.
  using Edges = std::vector<std::pair<std::size_t, std::size_t>>;

  static Edges edges_of(CUgraph graph);
  void add(const KernelNode& node);
  void replay_from(std::span<const Replacement::NodeOfKernel> rest, CUstream stream,
                   const std::function<void()>& queue);

  CUgraphExec handle_;
  Edges edges_;
  /// Of all the kernel nodes that the graph had, in order.
  std::vector<CUgraphNode> kernel_handles_;

  std::mutex mutex_;
  std::vector<Node> nodes_;
  /// Room for one replay: the nodes that have an active Replacement, grouped by it.
  std::vector<Replacement::NodeOfKernel> followed_;
};

}  // namespace cuglow::run
