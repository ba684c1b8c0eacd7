#include <cuglow/c/scene.h>

#include <array>
#include <cmath>

#include "calling.hpp"
#include "support/allocations.hpp"

namespace cuglow::test {
namespace {

constexpr const char* scene_for_c = R"(
#include <cuglow/live.cuh>
using namespace cuglow;
CUGLOW_CAMERA(0, 0, 0, 5, 0, 0, 90);
CUGLOW_INT(level, 1, 0, 200);
CUGLOW_COLOR(tint, 0, 0, 0);
CUGLOW_BUFFER(float2, own, fixed(3, 2));
CUGLOW_HOST_ARRAY(const int, offsets);
CUGLOW_INPUT(sky);
__device__ int extra;
CUGLOW_PASS(show, over(1).repeat(2)) {
  picture(0, 0) = make_uchar4(level, offsets[1], offsets.length, frame.number + extra);
  picture(1, 0) = to_pixel(tint);
  picture(2, 0) = make_uchar4(mouse.position.y, keys.down('W') + 2 * keys.pressed('W') + 4 * keys.pressed('S'), camera.position.z, 0);
  picture(3, 0) = to_pixel(input[{0, 0}]);
  picture(3, 0).y = to_pixel(sky[{0, 0}]).x;
})";

struct CScene : CHost {
  static constexpr cuglow_program_options options = [] {
    cuglow_program_options guarded{};
    guarded.guard = guarded.no_drafts = true;
    return guarded;
  }();
  using Row = std::array<std::array<std::uint8_t, 4>, 4>;

  /// The picture, and then the offsets, which also serve as the input.
  Owner<cuglow_memory> memory = make(cuglow_memory_destroy, cuglow_memory_create, context.get(), 32U);
  Owner<cuglow_scene> scene =
      make(cuglow_scene_destroy, cuglow_scene_create, stream.get(), "scene.cu", scene_for_c, &options);
  cuglow_pixels target{CUGLOW_RGBA8, cuglow_memory_address(memory.get()), 4, 1, 0};
  cuglow_scene_binding offsets{
      "offsets", CUGLOW_BIND_ARRAY, target.address + 16, 8, 0, 0, 4, true, false, nullptr, false};

  CScene() {
    const std::array values{10, 20};
    OK(cuglow_upload(stream.get(), offsets.handle, values.data(), sizeof values));
    REQUIRE(await().outcome == CUGLOW_SWAPPED);
  }

  [[nodiscard]] const cuglow_news& await() const {
    const cuglow_news* news = nullptr;
    OK(cuglow_scene_wait(scene.get(), &news));
    REQUIRE(news != nullptr);
    return *news;
  }
};

}  // namespace

TEST_CASE_METHOD(CScene, "C draws a scene with its own memory, input and camera, and lists its parts",
                 "[cpu]") {
  bool found = false, drawn = false;
  OK(cuglow_scene_set(scene.get(), "level", 999, &found));
  CHECK(found);
  OK(cuglow_scene_set_colour(scene.get(), "tint", 1, 0, 0.2, nullptr));
  const int extra = 100;
  OK(cuglow_scene_write(scene.get(), "extra", &extra, sizeof extra));
  const std::array<int, 2> held{'W', 0}, pressed{'S', 0};
  const cuglow_pixels input{CUGLOW_RGBA8, offsets.handle, 1, 2, 0};
  const cuglow_scene_camera camera{{0, 0, 9}, {1, 0, 0}, {0, 1, 0}, {0, 0, -1}, {1, 1}};
  cuglow_scene_frame frame{0, 0, 7, {}, held.data(), pressed.data(), &input, true, &camera};
  frame.mouse.position[1] = 33;
  std::array<cuglow_scene_binding, 2> bindings{offsets, {}};
  bindings[1].name = "sky";
  bindings[1].kind = CUGLOW_BIND_INPUT;
  bindings[1].input = &input;
  int failures = 0;
  const auto draw = [&] {
    const cuglow_news* none = nullptr;
    failures += cuglow_scene_poll(scene.get(), &none) || none ||
                cuglow_scene_draw(scene.get(), &target, &frame, bindings.data(), 2, &drawn) || !drawn;
  };
  draw();
  // The CPU device allocates for each launch.
  if (!on_cpu_driver()) CHECK(allocations_in(draw) == 0);
  CHECK(failures == 0);
  Row row{};
  OK(cuglow_download(stream.get(), &row, target.address, sizeof row));
  if (!on_fake_driver())
    CHECK(row == Row{{{200, 20, 2, 107}, {255, 0, 51, 255}, {33, 5, 9, 0}, {20, 10, 0, 0}}});

  cuglow_scene_info info{};
  OK(cuglow_scene_describe(scene.get(), &info));
  CHECK(std::array{info.parameter_count, info.buffer_count, info.pass_count} ==
        std::array<std::size_t, 3>{2, 2, 1});
  CHECK((info.running && info.has_camera && !info.has_changed));
  cuglow_scene_parameter level{};
  OK(cuglow_scene_parameter_at(scene.get(), 0, &level));
  CHECK((level.name == std::string{"level"} && level.kind == CUGLOW_PARAMETER_INTEGER));
  CHECK((level.value[0] == 200 && level.initial[0] == 1 && level.high == 200));
  cuglow_scene_buffer buffer{};
  OK(cuglow_scene_buffer_at(scene.get(), 0, &buffer));
  CHECK((buffer.width == 3 && buffer.height == 2 && buffer.floats == 2 && buffer.bytes == 48 &&
         !buffer.is_bound));
  OK(cuglow_scene_buffer_at(scene.get(), 1, &buffer));
  CHECK((buffer.kind == CUGLOW_BUFFER_HOST_ARRAY && buffer.is_bound && buffer.width == 2));
  cuglow_scene_pass pass{};
  OK(cuglow_scene_pass_at(scene.get(), 0, &pass));
  CHECK((pass.name == std::string{"show"} && pass.repeats == 2));
}

TEST_CASE_METHOD(CScene, "C moves a scene's orbit, edits it, and is told of its own mistakes") {
  const cuglow_scene_mouse wheel{{}, {}, 1, false, false, false};
  cuglow_scene_orbit orbit{{1, 2, 3}, 10, 20, 30, 40};
  OK(cuglow_scene_set_orbit(scene.get(), &orbit));
  OK(cuglow_scene_steer(scene.get(), &wheel, 100));
  OK(cuglow_scene_get_orbit(scene.get(), &orbit));
  CHECK((orbit.target[2] == 3 && orbit.distance == Approx(9) && orbit.field_of_view == 40));
  OK(cuglow_scene_restore_defaults(scene.get()));
  OK(cuglow_scene_get_orbit(scene.get(), &orbit));
  CHECK(orbit.distance == 5);

  bool drawn = true;
  OK(cuglow_scene_draw(scene.get(), &target, nullptr, nullptr, 0, &drawn));
  CHECK_FALSE(drawn);
  CHECK_CONTAINS(await().text, "needs its host to bind 'offsets'");

  cuglow_scene_pass pass{};
  CHECK(cuglow_scene_pass_at(scene.get(), 1, &pass) == CUGLOW_NOT_FOUND);
  CHECK(cuglow_scene_set(scene.get(), "level", std::nan(""), nullptr) == CUGLOW_INVALID_ARGUMENT);
  CHECK(cuglow_scene_draw(nullptr, &target, nullptr, nullptr, 0, nullptr) == CUGLOW_INVALID_ARGUMENT);
  CHECK(cuglow_scene_draw(scene.get(), &target, nullptr, nullptr, 1, nullptr) == CUGLOW_INVALID_ARGUMENT);
  CHECK(cuglow_scene_draw_sized(scene.get(), &target, nullptr, 0, &offsets, 8, 1, nullptr) ==
        CUGLOW_INVALID_ARGUMENT);
  target.format = CUGLOW_RGBA32F;
  CHECK(cuglow_scene_draw(scene.get(), &target, nullptr, &offsets, 1, nullptr) == CUGLOW_UNSUPPORTED_FORMAT);

  OK(cuglow_scene_set_source(scene.get(), "plain.cu", "__global__ void render(uchar4*, int, int, float) {}"));
  CHECK(await().outcome == CUGLOW_SWAPPED);
  CHECK(cuglow_scene_get_orbit(scene.get(), &orbit) == CUGLOW_NOT_FOUND);
}

}  // namespace cuglow::test
