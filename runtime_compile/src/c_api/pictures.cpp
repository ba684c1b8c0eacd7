#include <cuglow/presenter.hpp>
#include <cuglow/video_converter.hpp>

#include "boundary.hpp"
#include "images.hpp"
#include "sized_structs.hpp"

using namespace cuglow;
using namespace cuglow::c_api;

struct cuglow_presenter {
  Presenter object;
};

struct cuglow_video_converter {
  VideoConverter object;
};

namespace {

CUGLOW_SAME_VALUE(CUGLOW_RGBA32F, PixelFormat::rgba32f);
CUGLOW_SAME_VALUE(CUGLOW_P010, VideoFormat::p010);
CUGLOW_SAME_VALUE(CUGLOW_BT601, VideoMatrix::bt601);
CUGLOW_SAME_VALUE(CUGLOW_SITING_TOP_LEFT, ChromaSiting::top_left);

Pixels to_cpp(const cuglow_pixels& pixels) {
  return {same_value(pixels.format, PixelFormat::rgba32f, "the pixel format"), pixels.address, pixels.width,
          pixels.height, pixels.pitch};
}

PresentOptions to_cpp(const cuglow_present_options& options) {
  return {options.bottom_row_first ? Origin::bottom_left : Origin::top_left, options.exposure,
          options.encode_srgb};
}

VideoFrame to_cpp(const cuglow_video_frame& frame) {
  return {.format = same_value(frame.format, VideoFormat::p010, "the video format"),
          .width = frame.width,
          .height = frame.height,
          .luma = frame.luma,
          .luma_pitch = frame.luma_pitch,
          .chroma = frame.chroma,
          .chroma_pitch = frame.chroma_pitch,
          .matrix = same_value(frame.matrix, VideoMatrix::bt2020, "the matrix"),
          .range = frame.full_range ? VideoRange::full : VideoRange::limited,
          .siting = same_value(frame.siting, ChromaSiting::top_left, "the siting")};
}

}  // namespace

cuglow_status cuglow_presenter_create(const cuglow_context* context, cuglow_transfer transfer,
                                      cuglow_presenter** presenter) {
  return create(presenter, [&] {
    return new cuglow_presenter{
        Presenter{CUGLOW_GIVEN(context)->view, same_value(transfer, Transfer::staged, "transfer")}};
  });
}

cuglow_status cuglow_present_sized(cuglow_presenter* presenter, const cuglow_stream* stream,
                                   cuglow_resource* image, const cuglow_pixels* pixels,
                                   const cuglow_present_options* options, size_t options_size) {
  return guarded([&] {
    Presenter& object = CUGLOW_GIVEN(presenter)->object;
    const StreamRef& on = CUGLOW_GIVEN(stream)->view;
    const Pixels source = to_cpp(*CUGLOW_GIVEN(pixels));
    const PresentOptions how = options ? to_cpp(read_sized(options, options_size)) : PresentOptions{};
    image ? object.present(on, image_in(image), source, how) : object.present(on, source, how);
  });
}

cuglow_status cuglow_present_external_sized(const cuglow_presenter* presenter, const cuglow_stream* stream,
                                            const cuglow_external_image* image, const cuglow_pixels* pixels,
                                            const cuglow_present_options* options, size_t options_size) {
  return guarded([&] {
    CUGLOW_GIVEN(presenter)->object.present(CUGLOW_GIVEN(stream)->view, CUGLOW_GIVEN(image)->object,
                                            to_cpp(*CUGLOW_GIVEN(pixels)),
                                            to_cpp(read_sized(options, options_size)));
  });
}

void cuglow_presenter_destroy(cuglow_presenter* presenter) { delete presenter; }

cuglow_status cuglow_video_converter_create(const cuglow_context* context,
                                            cuglow_video_converter** converter) {
  return create(converter,
                [&] { return new cuglow_video_converter{VideoConverter{CUGLOW_GIVEN(context)->view}}; });
}

cuglow_status cuglow_convert_video_sized(const cuglow_video_converter* converter, const cuglow_stream* stream,
                                         const cuglow_pixels* to, const cuglow_video_frame* frame,
                                         size_t frame_size) {
  return guarded([&] {
    CUGLOW_GIVEN(converter)->object.convert(CUGLOW_GIVEN(stream)->view, to_cpp(*CUGLOW_GIVEN(to)),
                                            to_cpp(read_sized(CUGLOW_GIVEN(frame), frame_size)));
  });
}

void cuglow_video_converter_destroy(cuglow_video_converter* converter) { delete converter; }
