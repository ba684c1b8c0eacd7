#include "scene/named_inputs.hpp"

#include <algorithm>
#include <utility>

#include "scene/bindings.hpp"

namespace cuglow::detail::scene {
namespace {

SceneInput picture_named(std::string_view name, SceneBindings bindings) {
  const SceneBinding* const binding = find_binding(bindings, name);
  return binding ? binding->picture : SceneInput{};
}

}  // namespace

void NamedInputs::adopt(std::span<const Named<layout::NamedInput>> declarations) {
  if (std::ranges::equal(names_, declarations, {}, {}, &Named<layout::NamedInput>::name)) return;
  for (const std::string& name : names_) program_.withdraw_range(name);
  names_.clear();
  for (const auto& [name, declared] : declarations) names_.push_back(name);
  sizes_.assign(names_.size(), {});
}

std::string NamedInputs::objection_to(SceneBindings bindings) const {
  for (const std::string& name : names_) {
    const SceneBinding* const binding = find_binding(bindings, name);
    if (!binding) continue;
    if (std::string objection = scene::objection_to(*binding, layout::NamedInput{}); !objection.empty())
      return objection;
  }
  return {};
}

bool NamedInputs::note_sizes(SceneBindings bindings) {
  bool has_changed = false;
  for (std::size_t index = 0; index < names_.size(); ++index) {
    const layout::Input view = picture_named(names_[index], bindings).view;
    const Size size{view.width, view.height};
    if (std::exchange(sizes_[index], size) == size) continue;
    has_changed = true;
    if (size.area() == 0) program_.withdraw_range(names_[index]);
  }
  return has_changed;
}

void NamedInputs::send(SceneBindings bindings, Constants& constants) {
  for (const std::string& name : names_) {
    const SceneInput picture = picture_named(name, bindings);
    if (!picture.memory.empty()) program_.declare_range(name, picture.memory);
    constants.set(name, picture.view);
  }
}

}  // namespace cuglow::detail::scene
