#pragma once

#include <cuglow/live_program.hpp>

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "viewer/options.hpp"
#include "viewer/resolution.hpp"
#include "viewer/scene/buffers.hpp"
#include "viewer/scene/camera.hpp"
#include "viewer/scene/constants.hpp"
#include "viewer/scene/parameters.hpp"
#include "viewer/scene/pass.hpp"

namespace cuglow::viewer {

/// The time and the user's hands, for one frame.
struct Moment {
  double time = 0;
  double time_step = 0;
  int number = 0;
  layout::Mouse mouse{};
  layout::Keys keys{};
};

/// Sets a key's bit in layout::Keys.
inline void add_key(std::span<unsigned> bits, int key) {
  if (key >= 0 && key < layout::key_count) bits[static_cast<std::size_t>(key / 32)] |= 1U << key % 32;
}

/// A frame of --input, in device memory.
struct InputPicture {
  layout::Input view{};
  DeviceSpan<std::byte> memory{};

  [[nodiscard]] Size size() const { return {view.width, view.height}; }
};

/// A scene file as it runs: its program, and the state that outlasts each build. It knows nothing of GL.
class Scene {
 public:
  /// With `on_news`, the scene is live: it follows saves, uses drafts and times its passes.
  Scene(const StreamRef& stream, const Options& options, const std::function<void()>& on_news);
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;
  /// The stream must be idle by then.
  ~Scene() = default;

  /// As LiveProgram's. They throw a usage Failure if the first good build cannot take --set or --camera.
  /// On the CPU, another build makes poll() abandon the frame that is being drawn.
  std::optional<Reload> poll();
  std::optional<Reload> wait();

  /// Whether draw() has anything to launch.
  [[nodiscard]] bool running() const { return !passes_.empty(); }
  /// Queues one frame. If the GPU cannot give the scene what it asks for, the scene stops until the next
  /// build, and poll() says why.
  void draw(DeviceSpan<Rgba8> pixels, Size size, const Moment& moment, const InputPicture& input);
  /// Whether a parameter or the camera differs from the last frame's.
  [[nodiscard]] bool has_changed() const { return parameters_.has_changed() || camera_.has_changed(); }
  /// Buffers and __device__ variables start again. Parameters and the camera stay.
  void reset() { reset_due_ = true; }

  /// Only for the CPU device. The last frame's launches stop where they are, and buffers keep what they
  /// wrote.
  void abandon_frame();
  [[nodiscard]] bool has_abandoned_frame() const { return has_abandoned_frame_; }
  /// Of the last frame, once that is done and unless the build has changed since. A live scene measures it.
  [[nodiscard]] std::optional<FrameCost> frame_cost();
  /// Whether any pass has more to do for a larger picture.
  [[nodiscard]] bool grows_with_picture();
  /// Whether a picture of another size would restart buffers that have had time to gather something.
  [[nodiscard]] bool has_per_pixel_state();

  [[nodiscard]] Parameters& parameters() { return parameters_; }
  [[nodiscard]] OrbitCamera& camera() { return camera_; }
  [[nodiscard]] Buffers& buffers() { return buffers_; }
  [[nodiscard]] std::span<Pass> passes() { return passes_; }
  [[nodiscard]] LiveProgram& program() { return program_; }
  /// How many frames the accumulators hold.
  [[nodiscard]] int samples() const { return samples_; }

 private:
  std::optional<Reload> follow(std::optional<Reload> news);
  void adopt(Reload& news);
  [[nodiscard]] bool grows_with_picture(const Pass& pass);
  void apply_command_line();
  void stop(const std::string& why);
  void prepare(DeviceSpan<Rgba8> pixels, Size size, Size input);
  void send(DeviceSpan<Rgba8> pixels, Size size, const Moment& moment, const InputPicture& input);
  void set_up(DeviceSpan<Rgba8> pixels, Size size, float time);
  void run(Pass& pass, DeviceSpan<Rgba8> pixels, Size size, float time);

  StreamRef stream_;
  Options options_;
  bool is_live_;
  bool is_on_cpu_;
  LiveProgram program_;
  Constants constants_{program_, stream_};
  Buffers buffers_{program_, stream_, options_.guard};
  Parameters parameters_;
  OrbitCamera camera_;
  std::vector<Pass> passes_;
  std::optional<Reload> stopped_;

  bool has_built_ = false;
  bool reset_due_ = false;
  /// A kernel that the guard stops may leave its set-up half done.
  bool set_up_by_this_build_ = false;
  bool reset_in_this_build_ = false;
  /// The last frame ran a set-up, which abandoning it could leave half done.
  bool set_up_in_this_frame_ = false;
  bool has_abandoned_frame_ = false;
  int samples_ = 0;
  /// Since the last reset or change of size, up to the count at which state matters.
  int frames_of_state_ = 0;
  Size size_, input_size_;
};

}  // namespace cuglow::viewer
