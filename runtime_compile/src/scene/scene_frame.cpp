#include <cuglow/scene_frame.hpp>

#include <fmt/core.h>
#include <cuglow/error.hpp>
#include <cuglow/mapping.hpp>

#include <limits>

namespace cuglow {
namespace {

void require_flat(const GlImage& image, std::string_view name) {
  if (image.depth() == 1) return;
  throw Error{ErrorCode::invalid_argument, "SceneBinding",
              fmt::format("the image for '{}' has {} layers, and a scene's have one", name, image.depth()),
              "Bind a GL_TEXTURE_2D, or write the object to a variable through LiveScene::program"};
}

SceneBinding object_binding(std::string_view name, SceneBinding::Kind kind, std::uint64_t object, int width,
                            int height) {
  SceneBinding binding;
  binding.name = name;
  binding.kind = kind;
  binding.handle = object;
  binding.width = width;
  binding.height = height;
  return binding;
}

}  // namespace

SceneInput SceneInput::of(const Pixels& pixels) {
  const Rows& rows = pixels.rows();
  if (pixels.format() != PixelFormat::rgba8 && pixels.format() != PixelFormat::rgba32f) {
    throw Error{ErrorCode::unsupported_format, "SceneInput::of", "a scene's input must be rgba8 or rgba32f",
                "Convert it, or bind it to a CUGLOW_HOST_IMAGE"};
  }
  if (rows.empty()) return {};
  if (rows.address == 0 || rows.pitch > std::numeric_limits<int>::max()) {
    throw Error{ErrorCode::invalid_argument, "SceneInput::of",
                "the pixels are null, or their pitch is more than an int can hold",
                "Give device memory with shorter rows"};
  }
  const bool has_bytes = pixels.format() == PixelFormat::rgba8;
  return {.view = {.top_left = rows.address,
                   .x_step = static_cast<int>(rows.element_bytes),
                   .y_step = static_cast<int>(rows.pitch),
                   .width = rows.width,
                   .height = rows.height,
                   .format = has_bytes ? layout::InputFormat::rgba8 : layout::InputFormat::rgba32f},
          .memory = {rows.address, rows.size_bytes()}};
}

SceneInput SceneInput::flipped() const {
  SceneInput result = *this;
  result.view.top_left += static_cast<CUdeviceptr>(std::int64_t{view.height - 1} * view.y_step);
  result.view.y_step = -view.y_step;
  return result;
}

void SceneFrame::hold_key(int code, bool is_new_press) {
  if (code < 0 || code >= layout::key_count) return;
  const unsigned bit = 1U << code % 32;
  keys.down[code / 32] |= bit;
  if (is_new_press) keys.pressed[code / 32] |= bit;
}

SceneBinding SceneBinding::texture(std::string_view name, const Mapping& mapping, const GlImage& image) {
  return texture(name, mapping, image, {});
}

SceneBinding SceneBinding::texture(std::string_view name, const Mapping& mapping, const GlImage& image,
                                   const Sampling& sampling) {
  require_flat(image, name);
  return texture(name, mapping.texture(image, sampling), image.width(), image.height(),
                 sampling.normalized_coordinates);
}

SceneBinding SceneBinding::surface(std::string_view name, const Mapping& mapping, const GlImage& image) {
  require_flat(image, name);
  return surface(name, mapping.surface(image), image.width(), image.height(), image.pixel_bytes());
}

SceneBinding SceneBinding::texture(std::string_view name, CUtexObject object, int width, int height,
                                   bool normalized_coordinates) {
  SceneBinding binding = object_binding(name, Kind::texture, object, width, height);
  binding.normalized_coordinates = normalized_coordinates;
  return binding;
}

SceneBinding SceneBinding::surface(std::string_view name, CUsurfObject object, int width, int height,
                                   std::size_t pixel_bytes) {
  SceneBinding binding = object_binding(name, Kind::surface, object, width, height);
  binding.element_bytes = pixel_bytes;
  return binding;
}

SceneBinding SceneBinding::input(std::string_view name, const SceneInput& picture) {
  SceneBinding binding;
  binding.name = name;
  binding.kind = Kind::input;
  binding.picture = picture;
  return binding;
}

}  // namespace cuglow
