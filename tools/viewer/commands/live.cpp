#include <epoxy/gl.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "viewer/commands/commands.hpp"
#include "viewer/output/destination.hpp"
#include "viewer/system.hpp"
#include "viewer/window/gui.hpp"
#include "viewer/window/notices.hpp"
#include "viewer/window/panel.hpp"

namespace cuglow::viewer {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double usual_step = 1.0 / 60;
// After a longer gap, such as a suspend, time goes on from where it was.
constexpr double longest_step = 1;
// How often an idle window looks for a signal or for the guard's verdict, in seconds.
constexpr double idle_patience = 0.25;
// ImGui lays a change out over this many frames.
constexpr int settling_frames = 4;
// A draft's frame that takes longer is followed by a rest.
constexpr std::chrono::milliseconds slow_frame{50};

bool has_key(const layout::Keys& keys, int key) { return (keys.pressed[key / 32] >> key % 32 & 1) != 0; }

std::filesystem::path unused_picture_name(const std::filesystem::path& scene) {
  // A percent sign would make it a sequence.
  std::string stem = scene.stem();
  std::erase(stem, '%');
  for (int number = 1;; ++number) {
    std::filesystem::path name = fmt::format("{}-{:03}.png", stem, number);
    if (!std::filesystem::exists(std::filesystem::symlink_status(name))) return name;
  }
}

class Workbench {
 public:
  explicit Workbench(const Options& options)
      : options_(options),
        stage_(options, Window::wake),
        gui_(window_, options.ui_scale),
        shows_panel_(options.panel) {
    status_.title = options.scene.filename();
    const Size size = stage_.preferred_size();
    window_.show(status_.title + " - cuglow", options.size ? size : Window::fit_to_desktop(size));
  }

  ExitCode run() {
    while (!window_.is_closing() && !interrupted() && (!options_.frames || frames_ < *options_.frames))
      turn();
    if (!options_.frames) return ExitCode::done;
    stage_.stream().synchronize();
    take_news();
    return is_broken_ ? ExitCode::bad_input : ExitCode::done;
  }

 private:
  [[nodiscard]] bool is_playing() { return !status_.paused && stage_.scene().running(); }

  void turn() {
    const bool is_visible = window_.size().area() > 0;
    // With --frames, a scene that does not build must still come to an end.
    const bool counts_idly = options_.frames && is_broken_ && !stage_.scene().running();
    const double patience = is_visible && is_playing()                      ? 0
                            : (is_visible && unsettled_ > 0) || counts_idly ? usual_step
                                                                            : idle_patience;
    Activity activity = window_.handle_events(patience);
    const bool was_playing = is_visible && is_playing();
    const auto now = Clock::now();
    const std::chrono::duration<double> elapsed = now - std::exchange(last_turn_, now);
    if (take_news() || activity.any) unsettled_ = settling_frames;
    if (counts_idly) ++frames_;

    const Size size = window_.size();
    if (size.area() == 0 || (!is_playing() && unsettled_ == 0 && !notices_.is_fading())) return;
    unsettled_ = std::max(unsettled_ - 1, 0);
    gui_.begin(activity);
    lay_out(activity);
    draw_scene(size, activity, was_playing ? std::clamp(elapsed.count(), 1e-6, longest_step) : usual_step);

    glClear(GL_COLOR_BUFFER_BIT);
    if (stage_.canvas().size().area() > 0) stage_.canvas().draw(size);
    gui_.draw();
    window_.present();
  }

  bool take_news() {
    bool any = false;
    while (const std::optional<Reload> news = stage_.scene().poll()) {
      tell(to_string(*news));
      notices_.show(*news);
      any = true;
      if (news->outcome == Reload::Outcome::unchanged) {
        is_broken_ = false;
        continue;
      }
      is_stale_ |= news->outcome != Reload::Outcome::failed;
      if (is_stale_) rest_ends_ = {};
      if (news->outcome == Reload::Outcome::interrupted) continue;
      if (news->replaces_draft) {
        status_.optimised_time = news->times.total;
        continue;
      }
      is_broken_ = !news->swapped();
      if (is_broken_) continue;
      status_.reload_time = news->times.total;
      status_.optimised_time.reset();
    }
    return any;
  }

  void lay_out(const Activity& activity) {
    for (const Shortcut& shortcut : shortcuts) {
      if (has_key(shortcut.action == Action::step ? activity.typed : activity.keys, shortcut.key))
        act(shortcut.action);
    }
    const auto [x, y] = activity.mouse.position;
    const Size size = stage_.canvas().size();
    const Point cursor{static_cast<int>(x), static_cast<int>(y)};
    const bool is_on_picture = window_.has_cursor() && !ImGui::GetIO().WantCaptureMouse &&
                               size == window_.size() && x >= 0 && y >= 0 && cursor.x < size.width &&
                               cursor.y < size.height;
    status_.cursor = is_on_picture ? std::optional{cursor} : std::nullopt;

    if (shows_panel_) {
      if (const std::optional<Action> action = draw_panel(stage_, status_)) act(*action);
    }
    notices_.draw(shows_panel_ ? panel_edge() : 0, shows_panel_);
    if (shows_help_) draw_help();
  }

  void act(Action action) try {
    switch (action) {
      case Action::pause: status_.paused = !status_.paused; break;
      case Action::step: status_.paused = step_due_ = true; break;
      case Action::reset:
        has_started_ = false;
        is_stale_ = true;
        stage_.reset();
        break;
      case Action::screenshot: save_screenshot(); break;
      case Action::full_screen: window_.toggle_full_screen(); break;
      case Action::panel: shows_panel_ = !shows_panel_; break;
      case Action::help: shows_help_ = !shows_help_; break;
      case Action::escape:
        if (!std::exchange(shows_help_, false) && window_.is_full_screen()) window_.toggle_full_screen();
        break;
    }
  } catch (const Failure& failure) {
    notices_.announce(failure.what());
  } catch (const std::system_error& error) {
    notices_.announce(error.what());
  }

  void save_screenshot() {
    const Size size = stage_.canvas().size();
    if (size.area() == 0) return notices_.announce("there is no picture to save yet");
    std::vector<Rgba8> pixels(size.area());
    stage_.canvas().capture(pixels);
    const std::filesystem::path name = unused_picture_name(options_.scene);
    Destination destination{name};
    destination.add(pixels, size, 1);
    destination.commit();
    notices_.announce("saved " + name.string());
  }

  /// While paused, the same moment is drawn again only when something would make it look different.
  void draw_scene(Size size, const Activity& activity, double elapsed) {
    Scene& scene = stage_.scene();
    if (!scene.running()) return;
    scene.camera().follow(activity.mouse, size);
    if (Clock::now() < rest_ends_) return;
    const bool steps = std::exchange(step_due_, false), advances = steps || !status_.paused;
    if (!advances && !is_stale_ && !scene.has_changed() && size == stage_.canvas().size()) return;

    Moment& moment = status_.moment;
    const Feed* const feed = stage_.feed();
    const double one_frame = feed && feed->facts().rate ? 1 / *feed->facts().rate : usual_step;
    moment.time_step = steps ? one_frame : advances ? elapsed : 0;
    if (!std::exchange(has_started_, true)) {
      moment.time = options_.start_time;
      moment.number = 0;
    } else if (advances) {
      moment.time += moment.time_step;
      ++moment.number;
    }
    moment.mouse = activity.mouse;
    moment.keys = activity.keys;
    const auto start = Clock::now();
    stage_.frame(size, moment);
    rest_after_slow_draft(start);
    is_stale_ = false;
    unsettled_ = settling_frames;
    ++frames_;
    if (feed && !feed->problem().empty() &&
        std::exchange(input_problem_, feed->problem()) != feed->problem()) {
      notices_.announce(input_problem_ + "; its last picture stays");
    }
  }

  /// The driver can load the optimised build only while the GPU is idle.
  void rest_after_slow_draft(Clock::time_point start) {
    if (stage_.scene().program().build()->optimization != Optimization::draft) return;
    stage_.stream().synchronize();
    if (const auto taken = Clock::now() - start; taken > slow_frame) rest_ends_ = start + 4 * taken;
  }

  const Options& options_;
  Window window_;
  Stage stage_;
  Gui gui_;
  Notices notices_;
  Status status_;
  std::string input_problem_;

  Clock::time_point last_turn_ = Clock::now(), rest_ends_;
  long long frames_ = 0;
  int unsettled_ = settling_frames;
  bool has_started_ = false, step_due_ = false;
  /// The picture is of an earlier build, or from before a reset.
  bool is_stale_ = false;
  /// The last save did not build, or faulted.
  bool is_broken_ = false;
  bool shows_panel_, shows_help_ = false;
};

}  // namespace

ExitCode live(const Options& options) {
  catch_interrupts();
  check_prerequisites(options);
  return Workbench{options}.run();
}

}  // namespace cuglow::viewer
