#pragma once

#include <cuglow/scene_frame.hpp>

#include <bitset>
#include <string>

#include "viewer/size.hpp"

struct GLFWwindow;

namespace cuglow::viewer {

/// What the user did since the events were last handled.
struct Activity {
  layout::Mouse mouse{};
  layout::Keys keys{};
  /// Presses, with their repeats.
  layout::Keys typed{};
  /// Whether anything at all happened that could change what is shown.
  bool any = false;

  /// Adds the mouse and the keys of a time that no frame of the scene has seen.
  void include_earlier(const Activity& earlier);
};

/// The one window, with a current GL 3.3 context. Only the main thread may use it, wake() aside.
class Window {
 public:
  /// It starts hidden. Throws no_gl_context.
  Window();
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  [[nodiscard]] GLFWwindow* handle() const { return window_; }
  void show(const std::string& title, Size size);
  /// The same shape, no larger than the desktop.
  [[nodiscard]] static Size fit_to_desktop(Size size);

  /// Waits that many seconds at most for the first event.
  Activity handle_events(double patience);
  /// Ends the wait. Any thread.
  static void wake();
  void present();

  /// In pixels; empty while it is minimised.
  [[nodiscard]] Size size() const;
  /// How much larger than usual the desktop wants text to be.
  [[nodiscard]] float content_scale() const;
  [[nodiscard]] bool has_cursor() const;
  [[nodiscard]] bool is_closing() const;
  [[nodiscard]] bool is_full_screen() const;
  void toggle_full_screen();

 private:
  void listen();
  void on_key(int key, int action);

  GLFWwindow* window_ = nullptr;
  Activity activity_;
  /// So that a click within one frame is not lost.
  std::bitset<3> clicked_;
  layout::float2 cursor_{};
  Point windowed_position_;
  Size windowed_size_;
};

}  // namespace cuglow::viewer
