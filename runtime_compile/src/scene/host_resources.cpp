#include "scene/host_resources.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "scene/bindings.hpp"

namespace cuglow::detail::scene {
namespace {

std::string lack_of_binding(const std::string& name, SceneBindings bindings) {
  std::string text = fmt::format("the scene needs its host to bind '{}', but the host binds", name);
  if (bindings.empty()) return text + " nothing";
  for (const SceneBinding& binding : bindings)
    text += fmt::format("{} '{}'", &binding == bindings.data() ? " only" : ",", binding.name);
  return text;
}

layout::Handle handle_of(const SceneBinding& binding, Size size) {
  const Size extent = binding.normalized_coordinates ? Size{1, 1} : size;
  return {binding.handle,
          size.width,
          size.height,
          {static_cast<float>(extent.width), static_cast<float>(extent.height)}};
}

}  // namespace

void HostResource::describe(SceneBuffer& description) const {
  using enum SceneBuffer::Kind;
  description.name = name;
  description.kind = std::array{host_array, host_image, host_texture, host_surface}.at(
      static_cast<std::size_t>(declared.kind));
  description.element_bytes = declared.element_bytes;
  description.floats = declared.floats;
  description.width = size.value_or(Size{}).width;
  description.height = size.value_or(Size{}).height;
  description.is_bound = size.has_value();
  description.memory = {};
  description.is_image = declared.kind != layout::HostResource::array;
  description.grows_with_picture = false;
  description.element_type = nullptr;
}

void HostResources::adopt(std::span<const Named<layout::HostResource>> declarations) {
  const std::vector<HostResource> before = std::exchange(resources_, {});
  for (const auto& [name, declared] : declarations) resources_.push_back({name, declared});
  for (const HostResource& old : before) {
    const HostResource* const kept = find(old.name);
    if (!kept || !is_memory(kept->declared)) program_.withdraw_range(old.name);
  }
}

std::string HostResources::objection_to(SceneBindings bindings) const {
  for (const HostResource& resource : resources_) {
    const SceneBinding* const binding = find_binding(bindings, resource.name);
    if (!binding) return lack_of_binding(resource.name, bindings);
    if (std::string objection = scene::objection_to(*binding, resource.declared); !objection.empty())
      return objection;
  }
  return {};
}

void HostResources::send(SceneBindings bindings, Constants& constants) {
  for (HostResource& resource : resources_) {
    const SceneBinding& binding = *find_binding(bindings, resource.name);
    const Size size = resource.size.emplace(size_given(binding, resource.declared));
    if (!is_memory(resource.declared)) {
      constants.set(resource.name, handle_of(binding, size));
      continue;
    }
    const std::size_t element_bytes = resource.declared.element_bytes;
    program_.declare_range(resource.name, binding.handle, size.area() * element_bytes, element_bytes);
    constants.set(resource.name, layout::View{binding.handle, size.width, size.height},
                  Constants::Owner::host);
  }
}

const HostResource* HostResources::find(std::string_view name) const {
  const auto found = std::ranges::find(resources_, name, &HostResource::name);
  return found == resources_.end() ? nullptr : &*found;
}

}  // namespace cuglow::detail::scene
