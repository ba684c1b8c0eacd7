#include "viewer/scene/scene.hpp"

#include <cuglow/cpu_device.hpp>
#include <cuglow/error.hpp>

#include <algorithm>
#include <utility>

#include "viewer/device/scene_headers.hpp"
#include "viewer/device_choice.hpp"
#include "viewer/failure.hpp"

namespace cuglow::viewer {
namespace {

// Buffers that are younger than this many frames hold nothing that the user would miss.
constexpr int frames_worth_keeping = 8;

LiveOptions live_options(const Options& options, const std::function<void()>& on_news) {
  LiveOptions live{.compile = options.compile,
                   .drafts = static_cast<bool>(on_news),
                   .check = [](const ptx::Module& module) { return read_manifest(module).errors; },
                   .on_news = on_news};
  live.compile.headers = tools::scene_headers();
  live.compile.line_info = true;
  if (options.frame_budget_ms) live.frame_budget = Milliseconds{*options.frame_budget_ms};
  if (!on_news) live.watch.reset();
  if (options.guard) {
    GuardOptions& guard = live.guard.emplace();
    // The other two are the picture and the input.
    guard.max_ranges = max_buffers + 2;
    guard.declares_all_memory = true;
    if (options.time_budget) guard.time_budget = std::chrono::duration<double>{*options.time_budget};
  }
  return live;
}

}  // namespace

Scene::Scene(const StreamRef& stream, const Options& options, const std::function<void()>& on_news)
    : stream_(stream),
      options_(options),
      is_live_(on_news),
      is_on_cpu_(runs_on_cpu()),
      program_(stream.context(), options.scene, live_options(options, on_news)) {}

std::optional<Reload> Scene::poll() {
  if (stopped_) return std::exchange(stopped_, {});
  const bool is_busy = is_on_cpu_ && is_live_ && !stream_.idle();
  std::optional<Reload> news = program_.poll();
  if (is_busy && news && (news->swapped() || news->faulted())) abandon_frame();
  return follow(std::move(news));
}

std::optional<Reload> Scene::wait() { return stopped_ ? poll() : follow(program_.wait()); }

std::optional<Reload> Scene::follow(std::optional<Reload> news) {
  if (!news) return news;
  if (news->outcome == Reload::Outcome::failed || news->outcome == Reload::Outcome::unchanged) {
    news->running = running();
    return news;
  }
  const bool went_back = news->recovery == Reload::Recovery::went_back;
  // A rollback undoes the faulty build's set-up, but keeps the user's reset, which then needs a set-up.
  if (!news->swapped() && (went_back ? reset_in_this_build_ : set_up_by_this_build_)) reset_due_ = true;
  if (!news->replaces_draft) {
    samples_ = 0;
    set_up_by_this_build_ = reset_in_this_build_ = false;
    buffers_.begin_edit();
  }
  adopt(*news);
  if (went_back) {
    for (Pass& pass : passes_) pass.is_new = false;
  }
  if (!std::exchange(has_built_, true)) apply_command_line();
  return news;
}

void Scene::adopt(Reload& news) {
  const std::vector<Pass> before = std::exchange(passes_, {});
  constants_.forget();
  if (!program_.build()) return;

  Manifest manifest = read_manifest(program_.build()->ptx);
  parameters_.adopt(manifest.parameters);
  camera_.adopt(manifest.orbit);
  buffers_.adopt(manifest.buffers, program_.build()->types, news);
  try {
    for (PassDeclaration& declaration : manifest.passes) {
      const auto namesake = std::ranges::find_if(
          before, [&](const Pass& pass) { return pass.declaration().name == declaration.name; });
      passes_.emplace_back(program_, stream_.context(), std::move(declaration),
                           namesake == before.end() ? nullptr : &*namesake, news.replaces_draft);
    }
  } catch (const Failure& failure) {
    stop(failure.what());
  }
}

void Scene::abandon_frame() {
  abandon_launches(stream_);
  has_abandoned_frame_ = true;
  reset_due_ |= std::exchange(set_up_in_this_frame_, false);
  samples_ = 0;
}

bool Scene::grows_with_picture(const Pass& pass) {
  const std::string& over = pass.declaration().over;
  return !over.empty() && (over == picture_variable || buffers_.grows_with_picture(buffers_.named(over)));
}

bool Scene::grows_with_picture() {
  return std::ranges::any_of(passes_, [&](const Pass& pass) { return grows_with_picture(pass); });
}

std::optional<FrameCost> Scene::frame_cost() {
  if (!running()) return std::nullopt;
  FrameCost cost;
  for (Pass& pass : passes_) {
    if (pass.declaration().record.is_setup) continue;
    pass.collect_timing();
    const std::optional<double> taken = pass.latest_milliseconds();
    if (!taken) return std::nullopt;
    if (grows_with_picture(pass)) {
      cost.per_pixel += *taken / static_cast<double>(size_.area());
    } else {
      cost.fixed += *taken;
    }
  }
  return cost;
}

bool Scene::has_per_pixel_state() {
  return !reset_due_ && std::ranges::any_of(buffers_.all(), [&](const Buffer& buffer) {
    const bool accumulates = buffer.declared.kind == layout::Buffer::accumulator;
    const int age = !accumulates ? frames_of_state_ : has_changed() ? 0 : samples_;
    return buffers_.grows_with_picture(buffer) && age >= frames_worth_keeping;
  });
}

void Scene::apply_command_line() {
  for (const Setting& setting : options_.settings) parameters_.set(setting);
  if (!options_.camera) return;
  if (!camera_.exists()) throw Failure{ExitCode::usage, "--camera: the scene has no CUGLOW_CAMERA"};
  const auto [yaw, pitch, distance] = *options_.camera;
  camera_.place(yaw, pitch, distance);
}

void Scene::stop(const std::string& why) {
  passes_.clear();
  stopped_ = Reload{.source = options_.scene, .diagnostics = {{.file = options_.scene, .message = why}}};
}

void Scene::draw(DeviceSpan<Rgba8> pixels, Size size, const Moment& moment, const InputPicture& input) try {
  has_abandoned_frame_ = set_up_in_this_frame_ = false;
  if (!running()) return;
  prepare(pixels, size, input.size());
  send(pixels, size, moment, input);
  const auto time = static_cast<float>(moment.time);
  set_up(pixels, size, time);
  for (Pass& pass : passes_) {
    if (!pass.declaration().record.is_setup) run(pass, pixels, size, time);
  }
  ++samples_;
  frames_of_state_ = std::min(frames_of_state_ + 1, frames_worth_keeping);
} catch (const Failure& failure) {
  stop(failure.what());
} catch (const Error& error) {
  // Whatever else the driver refuses, such as the memory for a kernel's local variables, an edit may mend.
  if (error.code() == ErrorCode::context_lost) throw;
  stop(error.what());
}

void Scene::prepare(DeviceSpan<Rgba8> pixels, Size size, Size input) {
  buffers_.fit(size, input);
  if (std::exchange(reset_due_, false)) {
    reset_in_this_build_ = true;
    program_.reset_all(stream_);
    constants_.forget();
    buffers_.clear_all();
    program_.drop_checkpoint(picture_variable);
    for (Pass& pass : passes_) pass.is_new = true;
    samples_ = frames_of_state_ = 0;
  }
  buffers_.checkpoint();
  // Kernels may read the previous frame, so the picture is state too.
  program_.checkpoint(stream_, picture_variable, pixels);
  if (size_ != size || input_size_ != input || has_changed()) {
    samples_ = 0;
    for (Pass& pass : passes_) pass.forget_earlier_time();
  }
  if (size_ != size) frames_of_state_ = 0;
  size_ = size;
  input_size_ = input;
  parameters_.mark_drawn();
  camera_.mark_drawn();
  if (samples_ == 0) buffers_.clear_accumulators();
}

void Scene::send(DeviceSpan<Rgba8> pixels, Size size, const Moment& moment, const InputPicture& input) {
  program_.declare_range("picture", pixels);
  constants_.set(picture_variable, layout::View{pixels.address(), size.width, size.height});
  if (!input.memory.empty()) program_.declare_range("input", input.memory);
  constants_.set("cuglow::input", input.view);
  constants_.set("cuglow::frame",
                 layout::Frame{static_cast<float>(moment.time), static_cast<float>(moment.time_step),
                               moment.number, samples_});
  constants_.set("cuglow::mouse", moment.mouse);
  constants_.set("cuglow::keys", moment.keys);
  if (camera_.exists()) constants_.set("camera", camera_.view(size));
  parameters_.send(constants_);
}

void Scene::set_up(DeviceSpan<Rgba8> pixels, Size size, float time) {
  const bool any_fresh = std::ranges::any_of(buffers_.all(), [](const Buffer& buffer) {
    return buffer.fresh && buffer.declared.kind != layout::Buffer::accumulator;
  });
  for (Pass& pass : passes_) {
    const PassDeclaration& declared = pass.declaration();
    if (!declared.record.is_setup) continue;
    const bool has_own_buffer = !declared.over.empty() && declared.over != picture_variable;
    if (std::exchange(pass.is_new, false) ||
        (has_own_buffer ? buffers_.named(declared.over).fresh : any_fresh)) {
      run(pass, pixels, size, time);
      set_up_by_this_build_ = set_up_in_this_frame_ = true;
    }
  }
  for (Buffer& buffer : buffers_.all()) buffer.fresh = false;
}

void Scene::run(Pass& pass, DeviceSpan<Rgba8> pixels, Size size, float time) {
  const PassDeclaration& declared = pass.declaration();
  const Size over = declared.over.empty() ? Size{declared.record.threads[0], declared.record.threads[1]}
                    : declared.over == picture_variable ? size
                                                        : buffers_.named(declared.over).size;
  buffers_.send(constants_);
  if (is_live_) pass.start_timing(stream_);
  for (int repetition = 0; repetition < declared.record.repeats; ++repetition) {
    pass.launch(stream_, over, repetition, pixels, time);
    for (const std::string& name : declared.swaps) buffers_.swap(name);
    if (!declared.swaps.empty()) buffers_.send(constants_);
  }
  if (is_live_) pass.stop_timing(stream_);
}

}  // namespace cuglow::viewer
