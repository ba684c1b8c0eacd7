#include "viewer/stage.hpp"

#include <fmt/core.h>
#include <cuglow/error.hpp>
#include <cuglow/mapping.hpp>

#include <utility>

#include "viewer/failure.hpp"
#include "viewer/system.hpp"

namespace cuglow::viewer {
namespace {

constexpr Size default_size{1280, 720};

/// The guard is on by default, so a GPU that is too old for it only earns a warning.
Options suited_to(const Device& device, Options options) try {
  if (options.guard) require_guard_support(device);
  return options;
} catch (const Error& error) {
  if (options.time_budget) throw;
  tell(fmt::format("cuglow: warning: {}, so a kernel that faults will end the viewer.", error.cause()));
  options.guard = false;
  return options;
}

}  // namespace

void check_prerequisites(const Options& options) {
  if (std::error_code error; !std::filesystem::is_regular_file(options.scene, error)) {
    throw Failure{ExitCode::bad_input,
                  fmt::format("{}: {}. `cuglow new NAME.cu` starts a scene.", options.scene.string(),
                              error ? error.message() : "Not a file")};
  }
  driver();
  static_cast<void>(compiler_info());
}

Stage::Stage(const Options& options, const std::function<void()>& on_news)
    : options_(options),
      pace_(on_news ? Pace::live : Pace::exact),
      canvas_(gpu_.context, gpu_.cannot_share ? Transfer::staged : Transfer::shared),
      scene_(stream_, suited_to(gpu_.context.device(), options), on_news) {
  if (gpu_.cannot_share) {
    tell(fmt::format("cuglow: warning: {}, so each frame is copied through the host, which is slow. {}.",
                     gpu_.cannot_share->cause(), gpu_.cannot_share->remedy()));
  }
  const Device device = gpu_.context.device();
  if (options.time_budget >= shortest_watchdog_seconds && device.has_watchdog())
    tell(fmt::format("cuglow: warning: {}. {}.", watchdog_warning(device), watchdog_remedy));
  open_input();
}

// Kernels may still be reading what is about to be freed.
Stage::~Stage() {
  if (const ContextScope scope{gpu_.context, std::nothrow})
    driver().cuStreamSynchronize.attempt(stream_.handle());
}

void Stage::open_input() {
  if (!options_.input.empty()) feed_.emplace(stream_, options_, pace_);
}

void Stage::frame(Size size, const Moment& moment) {
  if (feed_ && moment.time_step > 0) feed_->advance_to(moment.time);
  needs_clearing_ |= canvas_.resize(size);
  Mapping mapped{stream_, canvas_.buffer()};
  const DeviceSpan<Rgba8> pixels = mapped.span<Rgba8>(canvas_.buffer());
  if (std::exchange(needs_clearing_, false)) fill_bytes(stream_, pixels, 0);
  scene_.draw(pixels, size, moment, feed_ ? feed_->picture() : InputPicture{});
  mapped.unmap();
}

void Stage::reset() {
  scene_.reset();
  needs_clearing_ = true;
  if (feed_ && feed_->facts().is_capture) return;
  stream_.synchronize();
  scene_.program().withdraw_range("input");
  open_input();
}

Size Stage::preferred_size() const {
  return options_.size.value_or(feed_ ? feed_->picture().size() : default_size);
}

}  // namespace cuglow::viewer
