// Setting FFmpeg's decoders up to run on the GPU.
#pragma once

#include <cuglow/stream.hpp>

#include "viewer/ffmpeg.hpp"

namespace cuglow::viewer {

/// Whether cuglow::VideoConverter can take frames that are encoded like this, once their chroma is
/// interleaved.
bool converts_on_gpu(AVPixelFormat format, AVColorSpace matrix);

/// An unopened decoder that leaves its frames in device memory, in order with `stream`. Null if there is none
/// for this codec. Only decoding tells whether the GPU takes a file's profile and size.
av::Owned<AVCodecContext> make_nvdec_decoder(AVCodecID id, const StreamRef& stream);

}  // namespace cuglow::viewer
