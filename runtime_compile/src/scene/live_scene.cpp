#include <cuglow/scene.hpp>

#include <fmt/core.h>
#include <cuglow/error.hpp>

#include "scene/runner.hpp"

namespace cuglow {

LiveScene::LiveScene(const StreamRef& stream, Source source, const LiveOptions& options)
    : runner_(std::make_unique<detail::scene::Runner>(stream, std::move(source), options)) {}

LiveScene::LiveScene(const StreamRef& stream, const std::filesystem::path& file, const LiveOptions& options)
    : LiveScene(stream, Source::file(file), options) {}

LiveScene::LiveScene(LiveScene&&) noexcept = default;
LiveScene& LiveScene::operator=(LiveScene&&) noexcept = default;
LiveScene::~LiveScene() = default;

detail::scene::Runner& LiveScene::runner() const {
  if (runner_) return *runner_;
  throw Error{ErrorCode::invalid_argument, "LiveScene", "it has been moved from",
              "Use the one that it moved to"};
}

std::optional<Reload> LiveScene::poll(LateFrame late_frame) { return runner().poll(late_frame); }

std::optional<Reload> LiveScene::wait() { return runner().wait(); }

bool LiveScene::running() const { return runner().running(); }

bool LiveScene::draw(const PitchedSpan<Rgba8>& target, const SceneFrame& frame, SceneBindings bindings) {
  if (target.address() == 0 && !target.rows().empty())
    throw Error{ErrorCode::invalid_argument, "LiveScene::draw", "the target is null",
                "Give it device memory"};
  return runner().draw({.size = {target.width(), target.height()}, .rows = &target}, frame, bindings);
}

bool LiveScene::draw(const ArrayRef& target, const SceneFrame& frame, SceneBindings bindings) {
  if (target.pixel_bytes() != sizeof(Rgba8) || target.channels() != 4) {
    throw Error{ErrorCode::unsupported_format, "LiveScene::draw",
                fmt::format("the target has {} channels in {} bytes, and a scene draws four in four",
                            target.channels(), target.pixel_bytes()),
                "Use GL_RGBA8, or draw into a buffer and give that to a Presenter"};
  }
  return runner().draw({.size = {target.width(), target.height()}, .array = &target}, frame, bindings);
}

void LiveScene::reset() { runner().reset(); }

void LiveScene::restart_buffer(std::string_view name) { runner().restart_buffer(name); }

void LiveScene::restart_accumulators() { runner().restart_accumulators(); }

void LiveScene::set_loader(SceneLoader loader) { runner().set_loader(std::move(loader)); }

std::span<const std::string> LiveScene::inputs() const { return runner().inputs(); }

std::span<const SceneParameter> LiveScene::parameters() const { return runner().parameters().all(); }

std::span<const SceneBuffer> LiveScene::buffers() const { return runner().describe_buffers(); }

std::span<const ScenePass> LiveScene::passes() const { return runner().describe_passes(); }

bool LiveScene::set(std::string_view name, const SceneParameter::Value& value) {
  return runner().parameters().set(name, value);
}

void LiveScene::restore_defaults() {
  runner().parameters().restore_defaults();
  runner().camera().go_home();
}

std::optional<SceneOrbit> LiveScene::orbit() const {
  const detail::scene::OrbitCamera& camera = runner().camera();
  return camera.exists() ? std::optional{camera.orbit()} : std::nullopt;
}

bool LiveScene::set_orbit(const SceneOrbit& orbit) {
  runner().camera().place(orbit);
  return runner().camera().exists();
}

void LiveScene::steer(const SceneMouse& mouse, int height) { runner().camera().follow(mouse, height); }

bool LiveScene::has_changed() const { return runner().has_changed(); }

int LiveScene::samples() const { return runner().samples(); }

int LiveScene::frames_lost_by_resizing() const { return runner().frames_lost_by_resizing(); }

void LiveScene::watch_pixel(std::optional<std::array<int, 2>> pixel) { runner().watch_pixel(pixel); }

void LiveScene::time_passes(bool enabled) { runner().time_passes(enabled); }

void LiveScene::abandon_frame() { runner().abandon_frame(); }

bool LiveScene::has_abandoned_frame() const { return runner().has_abandoned_frame(); }

LiveProgram& LiveScene::program() { return runner().program(); }

}  // namespace cuglow
