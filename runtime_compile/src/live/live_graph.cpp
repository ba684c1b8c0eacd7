#include <cuglow/live_graph.hpp>

#include <cuglow/error.hpp>

#include "live/followed_graph.hpp"

namespace cuglow {

LiveGraph::LiveGraph() noexcept = default;
LiveGraph::LiveGraph(std::unique_ptr<detail::FollowedGraph> followed) noexcept
    : followed_(std::move(followed)) {}
LiveGraph::LiveGraph(LiveGraph&&) noexcept = default;
LiveGraph& LiveGraph::operator=(LiveGraph&&) noexcept = default;
LiveGraph::~LiveGraph() = default;

void LiveGraph::launch() const {
  if (followed_) return followed_->launch();
  throw Error{ErrorCode::invalid_argument, "LiveGraph::launch", "it has no graph",
              "Assign it the result of LiveProgram::follow"};
}

bool LiveGraph::needs_capture() const noexcept { return !followed_ || followed_->needs_capture(); }

std::size_t LiveGraph::live_nodes() const noexcept { return followed_ ? followed_->node_count() : 0; }

}  // namespace cuglow
