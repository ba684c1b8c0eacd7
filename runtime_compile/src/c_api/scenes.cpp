#include <cuglow/c/scene.h>
#include <fmt/core.h>
#include <cuglow/error.hpp>
#include <cuglow/scene.hpp>

#include <bit>

#include "build_arguments.hpp"
#include "scene.hpp"
#include "sized_structs.hpp"

using namespace cuglow;
using namespace cuglow::c_api;

namespace {

CUGLOW_SAME_VALUE(CUGLOW_BIND_INPUT, SceneBinding::Kind::input);
CUGLOW_SAME_VALUE(CUGLOW_PARAMETER_COLOUR, SceneParameter::Kind::colour);
CUGLOW_SAME_VALUE(CUGLOW_BUFFER_HOST_SURFACE, SceneBuffer::Kind::host_surface);

SceneMouse scene_mouse(const cuglow_scene_mouse& mouse) {
  return {{mouse.position[0], mouse.position[1]},
          {mouse.motion[0], mouse.motion[1]},
          mouse.wheel,
          mouse.left,
          mouse.right,
          mouse.middle};
}

SceneInput scene_input(const cuglow_pixels& pixels, bool bottom_row_first) {
  const SceneInput input =
      SceneInput::of({same_value(pixels.format, PixelFormat::rgba32f, "the input's format"), pixels.address,
                      pixels.width, pixels.height, pixels.pitch});
  return bottom_row_first ? input.flipped() : input;
}

SceneFrame scene_frame(const cuglow_scene_frame& given) {
  SceneFrame frame{given.time, given.time_step, given.number, scene_mouse(given.mouse)};
  for (const int* key = given.keys_down; key && *key != 0; ++key) frame.hold_key(*key);
  for (const int* key = given.keys_pressed; key && *key != 0; ++key) frame.hold_key(*key, true);
  if (given.input) frame.input = scene_input(*given.input, given.input_bottom_row_first);
  if (given.camera) frame.camera = std::bit_cast<SceneCamera>(*given.camera);
  return frame;
}

SceneBinding scene_binding(const cuglow_scene_binding& given) {
  SceneBinding binding;
  binding.name = non_null(given.name, "a binding's name");
  binding.kind = same_value(given.kind, SceneBinding::Kind::input, "a binding's kind");
  if (binding.kind == SceneBinding::Kind::input) {
    return SceneBinding::input(
        binding.name, scene_input(*non_null(given.input, "a binding's input"), given.input_bottom_row_first));
  }
  if (given.input) refuse("a binding that is no CUGLOW_BIND_INPUT", "has an input");
  binding.handle = given.handle;
  binding.element_bytes = given.element_bytes;
  binding.is_const = given.is_const;
  binding.normalized_coordinates = given.normalized_coordinates;
  if (binding.kind == SceneBinding::Kind::array) {
    if (given.width != 0 || given.height != 0)
      refuse("an array's binding", "has a width or a height; set bytes");
    binding.width = static_cast<std::int64_t>(given.bytes / std::max<std::size_t>(given.element_bytes, 1));
  } else {
    if (given.bytes != 0) refuse("a binding that is no array", "has bytes; set width and height");
    binding.width = given.width;
    binding.height = given.height;
  }
  return binding;
}

PitchedSpan<Rgba8> scene_target(const cuglow_pixels& target) {
  if (target.format == CUGLOW_RGBA8) return {target.address, target.width, target.height, target.pitch};
  throw Error{ErrorCode::unsupported_format, "cuglow_scene_draw", "the target is not CUGLOW_RGBA8",
              "Draw into that format, and convert with cuglow_present"};
}

template <class Entry>
const Entry& scene_entry(std::span<const Entry> entries, std::size_t index) {
  if (index < entries.size()) return entries[index];
  throw Error{ErrorCode::not_found, "cuglow's C API",
              fmt::format("the index is {}, but the scene's list has {} entries", index, entries.size()),
              "Ask cuglow_scene_describe for the counts after each poll"};
}

[[noreturn]] void refuse_missing_camera() {
  throw Error{ErrorCode::not_found, "cuglow's C API", "the scene's running build has no CUGLOW_CAMERA",
              "Ask cuglow_scene_describe whether it has one"};
}

const cuglow_news* keep_news(cuglow_scene& scene, std::optional<Reload> news) {
  return news ? &scene.news.emplace(std::move(*news)).view : nullptr;
}

}  // namespace

cuglow_status cuglow_scene_create_sized(const cuglow_stream* stream, const char* name, const char* text,
                                        const cuglow_program_options* options, size_t options_size,
                                        cuglow_scene** scene) {
  return create(scene, [&] {
    const StreamRef& on = CUGLOW_GIVEN(stream)->view;
    return new cuglow_scene{on,
                            {on, read_source(name, text), live_options(read_sized(options, options_size))}};
  });
}

void cuglow_scene_destroy(cuglow_scene* scene) { delete scene; }

cuglow_status cuglow_scene_poll(cuglow_scene* scene, const cuglow_news** news) {
  return guarded([&] {
    CUGLOW_GIVEN(news);
    CUGLOW_GIVEN(scene);
    *news = keep_news(*scene, scene->object.poll());
  });
}

cuglow_status cuglow_scene_wait(cuglow_scene* scene, const cuglow_news** news) {
  return guarded([&] {
    CUGLOW_GIVEN(news);
    CUGLOW_GIVEN(scene);
    *news = keep_news(*scene, scene->object.wait());
  });
}

cuglow_status cuglow_scene_reload(cuglow_scene* scene) {
  return guarded([&] { CUGLOW_GIVEN(scene)->object.program().reload(); });
}

cuglow_status cuglow_scene_set_source(cuglow_scene* scene, const char* name, const char* text) {
  return guarded([&] { CUGLOW_GIVEN(scene)->object.program().set_source(read_source(name, text)); });
}

cuglow_status cuglow_scene_set_define(cuglow_scene* scene, const char* name, const char* value) {
  return guarded([&] {
    CUGLOW_GIVEN(scene)->object.program().set_define(
        CUGLOW_GIVEN(name), value ? std::optional<std::string>{value} : std::nullopt);
  });
}

cuglow_status cuglow_scene_write(cuglow_scene* scene, const char* name, const void* value, size_t bytes) {
  return guarded([&] {
    LiveProgram& program = CUGLOW_GIVEN(scene)->object.program();
    program.write_bytes(scene->stream, CUGLOW_GIVEN(name),
                        list(static_cast<const std::byte*>(value), bytes, "value"));
  });
}

cuglow_status cuglow_scene_read(cuglow_scene* scene, const char* name, void* value, size_t bytes) {
  return guarded([&] {
    LiveProgram& program = CUGLOW_GIVEN(scene)->object.program();
    program.read_bytes(scene->stream, CUGLOW_GIVEN(name),
                       list(static_cast<std::byte*>(value), bytes, "value"));
  });
}

cuglow_status cuglow_scene_declare_range(cuglow_scene* scene, const char* name, uint64_t address,
                                         size_t bytes) {
  return guarded(
      [&] { CUGLOW_GIVEN(scene)->object.program().declare_range(CUGLOW_GIVEN(name), address, bytes); });
}

cuglow_status cuglow_scene_withdraw_range(cuglow_scene* scene, const char* name) {
  return guarded([&] { CUGLOW_GIVEN(scene)->object.program().withdraw_range(CUGLOW_GIVEN(name)); });
}

cuglow_status cuglow_scene_draw_sized(cuglow_scene* scene, const cuglow_pixels* target,
                                      const cuglow_scene_frame* frame, size_t frame_size,
                                      const cuglow_scene_binding* bindings, size_t binding_size,
                                      size_t binding_count, bool* drawn) {
  return guarded([&] {
    CUGLOW_GIVEN(scene)->bindings.clear();
    for (std::size_t index = 0; index < binding_count; ++index) {
      const std::byte* const at =
          reinterpret_cast<const std::byte*>(CUGLOW_GIVEN(bindings)) + index * binding_size;
      scene->bindings.push_back(
          scene_binding(read_sized(reinterpret_cast<const cuglow_scene_binding*>(at), binding_size)));
    }
    const bool has_drawn = scene->object.draw(scene_target(*CUGLOW_GIVEN(target)),
                                              scene_frame(read_sized(frame, frame_size)), scene->bindings);
    if (drawn) *drawn = has_drawn;
  });
}

cuglow_status cuglow_scene_reset(cuglow_scene* scene) {
  return guarded([&] { CUGLOW_GIVEN(scene)->object.reset(); });
}

cuglow_status cuglow_scene_time_passes(cuglow_scene* scene, bool enabled) {
  return guarded([&] { CUGLOW_GIVEN(scene)->object.time_passes(enabled); });
}

cuglow_status cuglow_scene_describe_sized(const cuglow_scene* scene, cuglow_scene_info* info,
                                          size_t info_size) {
  return guarded([&] {
    const LiveScene& object = CUGLOW_GIVEN(scene)->object;
    write_sized(CUGLOW_GIVEN(info), info_size,
                {.parameter_count = object.parameters().size(),
                 .buffer_count = object.buffers().size(),
                 .pass_count = object.passes().size(),
                 .samples = object.samples(),
                 .running = object.running(),
                 .has_camera = object.orbit().has_value(),
                 .has_changed = object.has_changed()});
  });
}

cuglow_status cuglow_scene_parameter_at_sized(const cuglow_scene* scene, size_t index,
                                              cuglow_scene_parameter* parameter, size_t parameter_size) {
  return guarded([&] {
    const SceneParameter& each = scene_entry(CUGLOW_GIVEN(scene)->object.parameters(), index);
    write_sized(CUGLOW_GIVEN(parameter), parameter_size,
                {.name = each.name.c_str(),
                 .kind = static_cast<cuglow_scene_parameter_kind>(each.kind),
                 .value = {each.value[0], each.value[1], each.value[2]},
                 .initial = {each.initial[0], each.initial[1], each.initial[2]},
                 .low = each.low,
                 .high = each.high});
  });
}

cuglow_status cuglow_scene_buffer_at_sized(const cuglow_scene* scene, size_t index,
                                           cuglow_scene_buffer* buffer, size_t buffer_size) {
  return guarded([&] {
    const SceneBuffer& each = scene_entry(CUGLOW_GIVEN(scene)->object.buffers(), index);
    write_sized(CUGLOW_GIVEN(buffer), buffer_size,
                {.name = each.name.c_str(),
                 .kind = static_cast<cuglow_scene_buffer_kind>(each.kind),
                 .element_bytes = each.element_bytes,
                 .floats = each.floats,
                 .width = each.width,
                 .height = each.height,
                 .is_bound = each.is_bound,
                 .address = each.memory.address(),
                 .bytes = each.memory.size()});
  });
}

cuglow_status cuglow_scene_pass_at_sized(const cuglow_scene* scene, size_t index, cuglow_scene_pass* pass,
                                         size_t pass_size) {
  return guarded([&] {
    const ScenePass& each = scene_entry(CUGLOW_GIVEN(scene)->object.passes(), index);
    write_sized(CUGLOW_GIVEN(pass), pass_size,
                {.name = each.name.c_str(),
                 .is_setup = each.is_setup,
                 .repeats = each.repeats,
                 .registers = each.cost.registers,
                 .spill_bytes = each.cost.spill_bytes,
                 .occupancy = each.cost.occupancy,
                 .milliseconds = each.cost.milliseconds});
  });
}

cuglow_status cuglow_scene_set(cuglow_scene* scene, const char* name, double value, bool* found) {
  return cuglow_scene_set_colour(scene, name, value, value, value, found);
}

cuglow_status cuglow_scene_set_colour(cuglow_scene* scene, const char* name, double red, double green,
                                      double blue, bool* found) {
  return guarded([&] {
    const bool exists = CUGLOW_GIVEN(scene)->object.set(CUGLOW_GIVEN(name), {red, green, blue});
    if (found) *found = exists;
  });
}

cuglow_status cuglow_scene_restore_defaults(cuglow_scene* scene) {
  return guarded([&] { CUGLOW_GIVEN(scene)->object.restore_defaults(); });
}

cuglow_status cuglow_scene_get_orbit(const cuglow_scene* scene, cuglow_scene_orbit* orbit) {
  return guarded([&] {
    const std::optional<SceneOrbit> current = CUGLOW_GIVEN(scene)->object.orbit();
    if (!current) refuse_missing_camera();
    *CUGLOW_GIVEN(orbit) = std::bit_cast<cuglow_scene_orbit>(*current);
  });
}

cuglow_status cuglow_scene_set_orbit(cuglow_scene* scene, const cuglow_scene_orbit* orbit) {
  return guarded([&] {
    if (!CUGLOW_GIVEN(scene)->object.set_orbit(std::bit_cast<SceneOrbit>(*CUGLOW_GIVEN(orbit))))
      refuse_missing_camera();
  });
}

cuglow_status cuglow_scene_steer(cuglow_scene* scene, const cuglow_scene_mouse* mouse, int height) {
  return guarded([&] { CUGLOW_GIVEN(scene)->object.steer(scene_mouse(*CUGLOW_GIVEN(mouse)), height); });
}
