#pragma once

#include <cuglow/scene.hpp>

#include <functional>
#include <optional>

#include "viewer/canvas.hpp"
#include "viewer/cpu_picture.hpp"
#include "viewer/device_choice.hpp"
#include "viewer/gpu.hpp"
#include "viewer/input/inputs.hpp"
#include "viewer/preset.hpp"

namespace cuglow::viewer {

/// Throws unless the scene file, a device and NVRTC are all there. It needs no GL. `usual` is the command's
/// default for --device.
void check_prerequisites(const Options& options, DeviceChoice usual);

/// A frame from --input, through the scene, into GL: all that `live` and `render` have in common.
class Stage {
 public:
  /// With `on_news` it is live, and never waits for the compiler or for its input. It needs a current GL
  /// context, except on the CPU device when it is not live.
  explicit Stage(const Options& options, const std::function<void()>& on_news = {});
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

  /// As LiveScene's. They throw a usage Failure if the first good build cannot take an option. When
  /// the stage is live on the CPU, another build makes poll() abandon the frame that is being drawn.
  std::optional<Reload> poll();
  std::optional<Reload> wait();

  /// Queues the scene's passes inside one mapping of the canvas or, on the CPU, into a picture of its own.
  void frame(Size size, const SceneFrame& moment);
  /// Whether a frame on the CPU has begun, and was neither finished nor abandoned.
  [[nodiscard]] bool is_drawing() const { return is_drawing_ && !scene_.has_abandoned_frame(); }
  /// While is_drawing(), waits that long at most, and returns whether the frame is done. The canvas has it
  /// then.
  bool finish_frame(std::chrono::duration<double> patience);
  /// Cuts short the frame that is being drawn, if there is one.
  void abandon_frame();
  /// Waits for the last frame and reads it: size().area() pixels, top row first.
  void capture(std::span<Rgba8> pixels) const;
  /// The scene and its input start again.
  void reset();

  /// --size, or else the input's, or else a default.
  [[nodiscard]] Size preferred_size() const;
  /// Of the last frame that was begun.
  [[nodiscard]] Size size() const { return cpu_picture_ ? cpu_picture_->size() : canvas_->size(); }
  [[nodiscard]] bool is_on_cpu() const { return cpu_picture_.has_value(); }
  [[nodiscard]] const Gpu& gpu() const { return gpu_; }
  [[nodiscard]] const Stream& stream() const { return stream_; }
  [[nodiscard]] LiveScene& scene() { return scene_; }
  /// Only a stage that has a GL context has one.
  [[nodiscard]] const Canvas& canvas() const { return canvas_.value(); }
  /// The input that sets the pace; see Inputs::leader.
  [[nodiscard]] Feed* feed() { return inputs_.leader(); }
  [[nodiscard]] Inputs& inputs() { return inputs_; }

 private:
  std::optional<Reload> follow(std::optional<Reload> news);
  void draw(DeviceSpan<Rgba8> pixels, Size size, SceneFrame moment);

  Options options_;
  Pace pace_;
  std::optional<Preset> preset_ = Preset::read(options_.preset);
  Gpu gpu_ = choose_gpu();
  Stream stream_{gpu_.context};
  std::optional<Canvas> canvas_;
  std::optional<CpuPicture> cpu_picture_;
  LiveScene scene_;
  Inputs inputs_{stream_, options_, pace_, scene_};
  bool has_built_ = false;
  bool needs_clearing_ = false;
  bool is_drawing_ = false;
};

}  // namespace cuglow::viewer
