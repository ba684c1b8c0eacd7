#include "viewer/input/nvdec.hpp"

#include <cuda.h>

extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
}

#include <algorithm>
#include <array>

namespace cuglow::viewer {
namespace {

/// The preferred decoder for a codec need not be the one that drives NVDEC, as with AV1.
const AVCodec* find_nvdec_decoder(AVCodecID id) {
  void* position = nullptr;
  while (const AVCodec* const codec = av_codec_iterate(&position)) {
    if (codec->id != id || !av_codec_is_decoder(codec) || (codec->capabilities & AV_CODEC_CAP_HARDWARE) != 0)
      continue;
    for (int index = 0; const AVCodecHWConfig* const config = avcodec_get_hw_config(codec, index); ++index) {
      if (config->device_type == AV_HWDEVICE_TYPE_CUDA) return codec;
    }
  }
  return nullptr;
}

AVPixelFormat prefer_nvdec(AVCodecContext* codec, const AVPixelFormat* offered) {
  // NVDEC rounds an odd size up, and FFmpeg then looks for the chroma in the wrong row.
  const bool suits = converts_on_gpu(codec->sw_pix_fmt, codec->colorspace) && codec->coded_width % 2 == 0 &&
                     codec->coded_height % 2 == 0;
  for (; *offered != AV_PIX_FMT_NONE; ++offered) {
    const bool is_software = (av_pix_fmt_desc_get(*offered)->flags & AV_PIX_FMT_FLAG_HWACCEL) == 0;
    if (is_software || (suits && *offered == AV_PIX_FMT_CUDA)) break;
  }
  return *offered;
}

}  // namespace

bool converts_on_gpu(AVPixelFormat format, AVColorSpace matrix) {
  constexpr std::array formats{AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUVJ420P, AV_PIX_FMT_YUV420P10};
  constexpr std::array matrices{AVCOL_SPC_UNSPECIFIED, AVCOL_SPC_BT470BG, AVCOL_SPC_SMPTE170M,
                                AVCOL_SPC_BT709, AVCOL_SPC_BT2020_NCL};
  return std::ranges::count(formats, format) > 0 && std::ranges::count(matrices, matrix) > 0;
}

av::Owned<AVCodecContext> make_nvdec_decoder(AVCodecID id, const StreamRef& stream) {
  // The driver's JPEG decoder returns wrong or green frames, and reports no error.
  if (id == AV_CODEC_ID_MJPEG) return {};
  const AVCodec* const codec = find_nvdec_decoder(id);
  av::Owned<AVBufferRef> device{av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA)};
  if (!codec || !device) return {};
  auto& cuda = *static_cast<AVCUDADeviceContext*>(reinterpret_cast<AVHWDeviceContext*>(device->data)->hwctx);
  cuda.cuda_ctx = stream.context().handle();
  cuda.stream = stream.handle();
  if (av_hwdevice_ctx_init(device.get()) < 0) return {};

  av::Owned<AVCodecContext> decoder{avcodec_alloc_context3(codec)};
  decoder->hw_device_ctx = device.release();
  decoder->get_format = prefer_nvdec;
  // One frame is held while its conversion runs, and another may have been read ahead.
  decoder->extra_hw_frames = 2;
  return decoder;
}

}  // namespace cuglow::viewer
