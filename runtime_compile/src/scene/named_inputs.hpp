#pragma once

#include <cuglow/scene.hpp>

#include <span>
#include <string>
#include <vector>

#include "scene/constants.hpp"
#include "scene/manifest.hpp"
#include "scene/size.hpp"

namespace cuglow::detail::scene {

/// A scene's CUGLOW_INPUT declarations.
class NamedInputs {
 public:
  explicit NamedInputs(LiveProgram& program) : program_(program) {}

  void adopt(std::span<const Named<layout::NamedInput>> declarations);
  /// Empty if all that is bound to their names is pictures.
  [[nodiscard]] std::string objection_to(SceneBindings bindings) const;
  /// Returns whether any has another size than in the last frame.
  bool note_sizes(SceneBindings bindings);
  /// Shows them to the kernels and to the guard. There must be no objection.
  void send(SceneBindings bindings, Constants& constants);

  [[nodiscard]] std::span<const std::string> names() const { return names_; }

 private:
  LiveProgram& program_;
  std::vector<std::string> names_;
  /// For each name, in the last frame.
  std::vector<Size> sizes_;
};

}  // namespace cuglow::detail::scene
