#pragma once

#include <cuglow/stream.hpp>

#include <optional>
#include <vector>

#include "live/job.hpp"

namespace cuglow::detail {

/// Times the launches between two polls on the GPU, a few times a second. The other launches pay one
/// comparison. It never waits and never allocates. For the host's thread.
class FrameTimer {
 public:
  struct Frame {
    Edit edit;
    DraftKind draft;
    Milliseconds time;
  };

  explicit FrameTimer(const ContextRef& context);

  /// Call it at each poll. It returns a frame whose launches have finished, if one was timed.
  std::optional<Frame> next_frame();
  /// Has a frame of the new build timed soon, as a draft does not stay for long.
  void build_changed() noexcept { due_ = {}; }

  [[nodiscard]] bool is_timing() const noexcept { return state_ == State::timing; }
  /// Call these around each launch while is_timing().
  void before_launch(const StreamRef& stream, const Build& build);
  void after_launch(const StreamRef& stream);

 private:
  enum class State { idle, timing, waiting_for_gpu };

  struct Interval {
    Event start, end;
  };

  [[nodiscard]] std::optional<Frame> finished_frame();

  ContextRef context_;
  /// The last one spans all the launches that have none of their own.
  std::vector<Interval> intervals_;
  State state_ = State::idle;
  std::size_t launches_ = 0;
  Frame frame_{};
  Clock::time_point due_, next_look_;
};

}  // namespace cuglow::detail
