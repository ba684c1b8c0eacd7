#pragma once

#include <cuglow/graph.hpp>

#include <memory>

namespace cuglow {

namespace detail {
class FollowedGraph;
}

/// Keeps one of the host's executable graphs on a LiveProgram's running build: each swap updates the nodes of
/// that program's kernels in place, and leaves all others alone. It is used under the same rule as its
/// program, one thread at a time. Destroy it before the graph, its executable form or its stream. The
/// executable graph then keeps the build that it has, as it does if the program goes first.
class LiveGraph {
 public:
  /// Follows nothing, until it is assigned to.
  LiveGraph() noexcept;
  LiveGraph(LiveGraph&&) noexcept;
  LiveGraph& operator=(LiveGraph&&) noexcept;
  ~LiveGraph();

  /// Queues a replay on the graph's stream, and allocates nothing. The host may launch the executable graph
  /// on that stream itself instead. Throws invalid_argument if this follows nothing.
  void launch() const;

  /// Whether there is no graph yet, or a swap could not update it. Reload::graphs_to_capture says why not.
  /// Such a graph is still safe to replay, but it runs old code with that code's own variables.
  [[nodiscard]] bool needs_capture() const noexcept;
  /// How many of the graph's nodes are the program's kernels.
  [[nodiscard]] std::size_t live_nodes() const noexcept;

 private:
  friend class LiveProgram;
  explicit LiveGraph(std::unique_ptr<detail::FollowedGraph> followed) noexcept;

  std::unique_ptr<detail::FollowedGraph> followed_;
};

}  // namespace cuglow
