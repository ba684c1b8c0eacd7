#include "panel.hpp"

#include <imgui.h>

#include <cstdint>

namespace example {
namespace {

using cuglow::SceneParameter;

void draw_control(cuglow::LiveScene& scene, const SceneParameter& parameter) {
  const char* const name = parameter.name.c_str();
  SceneParameter::Value value = parameter.value;
  if (parameter.kind == SceneParameter::Kind::boolean) {
    if (bool on = value[0] != 0; ImGui::Checkbox(name, &on)) scene.set(name, on);
  } else if (parameter.kind == SceneParameter::Kind::colour) {
    std::array rgb{static_cast<float>(value[0]), static_cast<float>(value[1]), static_cast<float>(value[2])};
    if (ImGui::ColorEdit3(name, rgb.data())) scene.set(name, {rgb[0], rgb[1], rgb[2]});
  } else if (ImGui::SliderScalar(name, ImGuiDataType_Double, value.data(), &parameter.low, &parameter.high,
                                 parameter.kind == SceneParameter::Kind::integer ? "%.0f" : "%.3f",
                                 ImGuiSliderFlags_AlwaysClamp)) {
    scene.set(name, value);
  }
}

}  // namespace

void draw_panel(cuglow::LiveScene& scene, const std::string& log) {
  ImGui::SetNextWindowPos({10, 10}, ImGuiCond_Once);
  ImGui::SetNextWindowSize({314, 435}, ImGuiCond_Once);
  if (ImGui::Begin("Inspector")) {
    ImGui::PushItemWidth(170);
    for (const SceneParameter& parameter : scene.parameters()) draw_control(scene, parameter);
    ImGui::PopItemWidth();
    if (ImGui::Button("Defaults")) scene.restore_defaults();
    ImGui::SameLine();
    if (ImGui::Button("Restart")) scene.reset();

    ImGui::Separator();
    for (const cuglow::ScenePass& pass : scene.passes())
      ImGui::Text("%-16s %8.3f ms", pass.name.c_str(), pass.cost.milliseconds);
    ImGui::Separator();
    for (const cuglow::SceneBuffer& buffer : scene.buffers()) {
      ImGui::Text("%-16s %dx%d%s", buffer.name.c_str(), buffer.width, buffer.height,
                  buffer.is_bound ? ", the engine's" : "");
    }
    ImGui::Separator();
    ImGui::TextWrapped("%s", log.c_str());
  }
  ImGui::End();
}

cuglow::SceneMouse draw_viewport(unsigned texture, int width, int height) {
  cuglow::SceneMouse mouse{};
  ImGui::SetNextWindowPos({334, 10}, ImGuiCond_Once);
  if (ImGui::Begin("Viewport", nullptr, ImGuiWindowFlags_AlwaysAutoResize | ImGuiWindowFlags_NoMove)) {
    const ImGuiIO& io = ImGui::GetIO();
    ImGui::Image(reinterpret_cast<ImTextureID>(std::uintptr_t{texture}),
                 {static_cast<float>(width), static_cast<float>(height)});
    if (ImGui::IsItemHovered()) {
      const ImVec2 corner = ImGui::GetItemRectMin();
      mouse = {.position = {io.MousePos.x - corner.x, io.MousePos.y - corner.y},
               .motion = {io.MouseDelta.x, io.MouseDelta.y},
               .wheel = io.MouseWheel,
               .left = ImGui::IsMouseDown(ImGuiMouseButton_Left),
               .right = ImGui::IsMouseDown(ImGuiMouseButton_Right),
               .middle = ImGui::IsMouseDown(ImGuiMouseButton_Middle)};
    }
  }
  ImGui::End();
  return mouse;
}

}  // namespace example
