// Whether what the host binds suits what a scene declares. The objections are sentences for a diagnostic, and
// are empty if there is none.
#pragma once

#include <cuglow/scene.hpp>

#include <mutex>
#include <string>
#include <vector>

#include "scene/manifest.hpp"
#include "scene/size.hpp"

namespace cuglow::detail::scene {

/// Throws invalid_argument for bindings that no scene could take.
void validate(SceneBindings bindings);
/// Null if there is none of that name.
const SceneBinding* find_binding(SceneBindings bindings, std::string_view name);

/// `size` is the one that the buffer has in this frame.
std::string objection_to(const SceneBinding& binding, const layout::Buffer& declared, Size size);
std::string objection_to(const SceneBinding& binding, const layout::HostResource& declared);
std::string objection_to(const SceneBinding& binding, const layout::NamedInput& declared);
/// The size that a binding gives to a resource which it suits.
Size size_given(const SceneBinding& binding, const layout::HostResource& declared);

/// The types that the host bound in its last frame. A build that declares others fails, so that the last good
/// one goes on drawing. Sizes are no part of it, because a host can follow those.
class BoundTypes {
 public:
  /// For the host's thread. It allocates only when the names or the types have changed.
  void note(SceneBindings bindings);
  /// For any thread.
  [[nodiscard]] std::vector<Diagnostic> objections_to(const Manifest& manifest) const;

 private:
  mutable std::mutex mutex_;
  /// The names inside the bindings are not to be used.
  std::vector<Named<SceneBinding>> bound_;
};

}  // namespace cuglow::detail::scene
