// The functions of version 0.1 that take a struct without its size. cuglow.h now defines these names inline,
// so only programs that were linked against that version, or that look the names up at run time, come here.
#include "sized_structs.hpp"

using cuglow::c_api::first_size;

extern "C" {

cuglow_status cuglow_resource_describe(const cuglow_resource* resource, cuglow_resource_info* info) {
  return cuglow_resource_describe_sized(resource, info, first_size<cuglow_resource_info>);
}

cuglow_status cuglow_mapped_texture(const cuglow_mapping* mapping, const cuglow_resource* image,
                                    const cuglow_sampling* sampling, uint64_t* texture) {
  return cuglow_mapped_texture_sized(mapping, image, sampling, first_size<cuglow_sampling>, texture);
}

cuglow_status cuglow_present(cuglow_presenter* presenter, const cuglow_stream* stream, cuglow_resource* image,
                             const cuglow_pixels* pixels, const cuglow_present_options* options) {
  return cuglow_present_sized(presenter, stream, image, pixels, options, first_size<cuglow_present_options>);
}

cuglow_status cuglow_convert_video(const cuglow_video_converter* converter, const cuglow_stream* stream,
                                   const cuglow_pixels* to, const cuglow_video_frame* frame) {
  return cuglow_convert_video_sized(converter, stream, to, frame, first_size<cuglow_video_frame>);
}

cuglow_status cuglow_program_create(const cuglow_context* context, const char* name, const char* text,
                                    const cuglow_program_options* options, cuglow_program** program) {
  return cuglow_program_create_sized(context, name, text, options, first_size<cuglow_program_options>,
                                     program);
}

cuglow_status cuglow_cover(int64_t width, int64_t height, int64_t depth, cuglow_launch_shape* shape) {
  return cuglow_cover_sized(width, height, depth, shape, first_size<cuglow_launch_shape>);
}

cuglow_status cuglow_launch(const cuglow_kernel* kernel, const cuglow_stream* stream,
                            const cuglow_launch_shape* shape, const void* const* values,
                            const size_t* extents, size_t count) {
  return cuglow_launch_sized(kernel, stream, shape, first_size<cuglow_launch_shape>, values, extents, count,
                             nullptr);
}

}  // extern "C"
