#pragma once

#include <cuglow/detail/live_layout.hpp>

#include <optional>

#include "scene/size.hpp"

namespace cuglow::detail::scene {

/// Keeps its place across reloads, until the declaration is edited.
class OrbitCamera {
 public:
  void adopt(const std::optional<layout::Orbit>& declared);
  /// Whether the scene declares a camera.
  [[nodiscard]] bool exists() const { return exists_; }
  [[nodiscard]] const layout::Orbit& orbit() const { return orbit_; }

  /// Throws invalid_argument for an orbit that no camera can have.
  void place(const layout::Orbit& orbit);
  void go_home();
  /// The left button turns, the others slide, and the wheel moves closer.
  void follow(const layout::Mouse& mouse, int height);

  /// Since mark_drawn().
  [[nodiscard]] bool has_changed() const { return moved_; }
  void mark_drawn() { moved_ = false; }
  [[nodiscard]] layout::Camera view(Size picture) const;

 private:
  void turn(float yaw, float pitch, float distance);

  bool exists_ = false;
  bool moved_ = false;
  layout::Orbit home_{};
  layout::Orbit orbit_{};
};

}  // namespace cuglow::detail::scene
