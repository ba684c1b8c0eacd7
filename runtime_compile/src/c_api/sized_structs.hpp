// Reads and writes the structs of the C API that grow, at the size that the caller was compiled with.
//
// To add a field, put it at the end of its struct and let zero mean what the library did before. The field
// must start at or after the struct's last released sizeof, because old programs leave garbage in the padding
// at the end. A struct's cuglow_..._sized function then needs no change.
#pragma once

#include <cuglow/c/compiler.h>
#include <cuglow/c/external.h>
#include <cuglow/c/scene.h>
#include <cuglow/cuglow.h>

#include <cstddef>
#include <span>

namespace cuglow::c_api {

/// Where the struct's last field ended in the first version that had the struct. These never change.
template <class Struct>
extern const std::size_t first_size;

#define CUGLOW_FIRST_SIZE(Struct, last_field)       \
  template <>                                       \
  inline constexpr std::size_t first_size<Struct> = \
      (offsetof(Struct, last_field) + sizeof(decltype(Struct::last_field)))
CUGLOW_FIRST_SIZE(cuglow_resource_info, pixel_bytes);
CUGLOW_FIRST_SIZE(cuglow_sampling, decode_srgb);
CUGLOW_FIRST_SIZE(cuglow_present_options, encode_srgb);
CUGLOW_FIRST_SIZE(cuglow_video_frame, full_range);
CUGLOW_FIRST_SIZE(cuglow_program_options, user);
CUGLOW_FIRST_SIZE(cuglow_launch_shape, shared_bytes);
CUGLOW_FIRST_SIZE(cuglow_launch_mode, programmatic_dependency);
CUGLOW_FIRST_SIZE(cuglow_worker_options, in_workers);
CUGLOW_FIRST_SIZE(cuglow_compile_options, draft);
CUGLOW_FIRST_SIZE(cuglow_assemble_options, draft);
CUGLOW_FIRST_SIZE(cuglow_external_image_info, volume);
CUGLOW_FIRST_SIZE(cuglow_scene_frame, camera);
CUGLOW_FIRST_SIZE(cuglow_scene_binding, normalized_coordinates);
CUGLOW_FIRST_SIZE(cuglow_scene_info, has_changed);
CUGLOW_FIRST_SIZE(cuglow_scene_parameter, high);
CUGLOW_FIRST_SIZE(cuglow_scene_buffer, bytes);
CUGLOW_FIRST_SIZE(cuglow_scene_pass, milliseconds);
#undef CUGLOW_FIRST_SIZE

/// Throws invalid_argument if no version of the struct is that small.
void require_size(std::size_t size, std::size_t least);
/// Throws invalid_argument if `from` is longer than `to` and holds anything but zeros there.
void require_no_later_fields(std::span<const std::byte> from, std::span<const std::byte> to);
/// Copies as much as both hold, and fills the rest of `to` with zeros.
void copy_common_fields(std::span<std::byte> to, std::span<const std::byte> from) noexcept;

/// The fields that the caller does not have are zero, and so are all of them for a null struct.
template <class Struct>
Struct read_sized(const Struct* given, std::size_t size) {
  Struct whole{};
  if (!given) return whole;
  require_size(size, first_size<Struct>);
  const std::span from{reinterpret_cast<const std::byte*>(given), size};
  const auto to = std::as_writable_bytes(std::span{&whole, 1});
  require_no_later_fields(from, to);
  copy_common_fields(to, from);
  return whole;
}

template <class Struct>
void write_sized(Struct* result, std::size_t size, const Struct& whole) {
  require_size(size, first_size<Struct>);
  copy_common_fields({reinterpret_cast<std::byte*>(result), size}, std::as_bytes(std::span{&whole, 1}));
}

}  // namespace cuglow::c_api
