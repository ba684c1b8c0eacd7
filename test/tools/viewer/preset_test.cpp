#include "viewer/preset.hpp"

#include "viewer/settings.hpp"
#include "viewing.hpp"

namespace cuglow::test {

TEST_CASE("a preset brings back parameters and camera, and --set and --camera win over it") {
  const std::string source = with_header + R"(
    CUGLOW_CAMERA(0, 0, 0, 5, 0, 0, 90);
    CUGLOW_FLOAT(gain, 1, 0, 2); CUGLOW_INT(steps, 1, 0, 9); CUGLOW_BOOL(fog, false); CUGLOW_COLOR(tint, 0, 0, 0);
    CUGLOW_PASS(go, over(1)) {})";
  const Folder folder;
  const std::filesystem::path file =
      folder.write("first.json",
                   "\xEF\xBB\xBF{\"version\": 1,\r\n"
                   R"("parameters": {"gain": 0.1, "steps": 3, "fog": true, "tint": [4, 0.5, 0], "removed": 1},
         "camera": {"target": [1, 2, 3], "distance": 4, "yaw": 5, "pitch": 6, "field_of_view": 70}})");
  Studio studio{source, {.settings = {{"steps", "7"}}, .camera = {{10, 20, 30}}, .preset = file}};
  LiveScene& scene = studio.scene();
  const std::string expected =
      "--set gain=0.1 --set steps=7 --set fog=true --set tint=4,0.5,0 --camera=10,20,30 ";
  CHECK(viewer::settings_of(scene) == expected);

  viewer::Preset::save(scene, folder / "saved.json");
  scene.restore_defaults();
  viewer::Preset::read(folder / "saved.json").value().apply(scene);
  CHECK(viewer::settings_of(scene) == expected);
  CHECK((scene.orbit()->target.z == 3 && scene.orbit()->field_of_view == 70));

  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"version": 1, "parameters": {"gain")", "bad.json: it is not JSON"},
      {std::string(100000, '['), "it is not JSON"},
      {std::string(2000000, ' '), "larger than 1 MiB"},
      {"[1]", "not a preset"},
      {R"({"version": 2})", "it has version 2"},
      {R"({"version": 1, "params": {}})", "\"params\" is not"},
      {R"({"version": 1, "parameters": {"gain": "1"}})", "'gain' must be a number"},
      {R"({"version": 1, "parameters": {"tint": 1}})", "'tint' takes a colour, not a number"},
      {R"({"version": 1, "camera": {"target": [0, 0, 0]}})", "'distance'"}};
  for (const auto& [text, message] : cases) {
    const std::filesystem::path bad = folder.write("bad.json", text);
    CHECK_THROWS_WITH(viewer::Preset::read(bad).value().apply(scene), CUGLOW_CONTAINS(message));
  }
}

}  // namespace cuglow::test
