#pragma once

#include <cuglow/live_program.hpp>
#include <cuglow/pixels.hpp>

#include <optional>

#include "viewer/scene/manifest.hpp"
#include "viewer/size.hpp"

namespace cuglow::viewer {

/// What a kernel takes of the GPU.
struct PassCost {
  int registers = 0;
  /// The share of a multiprocessor's warps that it can keep resident.
  double occupancy = 0;
  std::size_t spill_bytes = 0;
  /// For all its launches in a frame, smoothed. 0 until it is measured.
  double milliseconds = 0;
};

/// One kernel of the running build.
class Pass {
 public:
  /// `before` is the pass of that name in the build that this one replaces, or null.
  Pass(LiveProgram& program, const ContextRef& gpu, PassDeclaration declaration, const Pass* before,
       bool same_source);

  [[nodiscard]] const PassDeclaration& declaration() const { return declaration_; }
  [[nodiscard]] const PassCost& cost() const { return cost_; }
  /// The cost of the optimised build before the last edit.
  [[nodiscard]] const std::optional<PassCost>& earlier_cost() const { return earlier_cost_; }
  /// For when the work changes with no edit, so that the two times no longer compare.
  void forget_earlier_time() {
    if (earlier_cost_) earlier_cost_->milliseconds = 0;
  }

  /// For its launches in the last frame that was measured, not smoothed.
  [[nodiscard]] std::optional<double> latest_milliseconds() const { return latest_milliseconds_; }

  /// `over` is the size of what the declaration names.
  void launch(const StreamRef& stream, Size over, int repetition, DeviceSpan<Rgba8> pixels, float time) const;
  /// The time between the two goes into cost(). Neither waits: a frame is left untimed instead.
  void start_timing(const StreamRef& stream);
  void stop_timing(const StreamRef& stream);
  void collect_timing();

  /// A set-up pass that is new to the scene, and has yet to run.
  bool is_new = true;

 private:
  enum class Timing { idle, started, in_flight };

  [[nodiscard]] LaunchShape shape(Size over) const;
  void measure(const BuildInfo& build, Device device);

  PassDeclaration declaration_;
  LiveFunction function_;
  Optimization optimization_;
  PassCost cost_;
  std::optional<PassCost> earlier_cost_;
  std::optional<double> latest_milliseconds_;
  Event start_, stop_;
  Timing timing_ = Timing::idle;
};

}  // namespace cuglow::viewer
