// Animated WebP, through libwebp. Still WebP pictures are left to FFmpeg.
#include <webp/demux.h>

extern "C" {
#include <libavutil/imgutils.h>
}

#include <fstream>
#include <iterator>
#include <vector>

#include "viewer/failure.hpp"
#include "viewer/input/reader.hpp"

namespace cuglow::viewer {
namespace {

/// In seconds. As in browsers, a frame that asks for 10 ms or less is shown for 100 ms.
double shown_duration(int milliseconds) { return milliseconds <= 10 ? 0.1 : milliseconds / 1000.0; }

class WebpReader final : public Reader {
 public:
  explicit WebpReader(const std::filesystem::path& file) : name_(file.string()) {
    std::ifstream stream{file, std::ios::binary};
    bytes_.assign(std::istreambuf_iterator<char>{stream}, {});
    const WebPData data{bytes_.data(), bytes_.size()};
    // The decoder allocates its canvas at once, so the size is checked first.
    if (WebPGetInfo(data.bytes, data.size, &size_.width, &size_.height)) check_input_size(size_);
    decoder_.reset(WebPAnimDecoderNew(&data, nullptr));
    if (!decoder_) throw Failure{ExitCode::bad_input, name_ + " is damaged: its animation cannot be read"};

    WebPIterator frame;
    for (int more = WebPDemuxGetFrame(WebPAnimDecoderGetDemuxer(decoder_.get()), 1, &frame); more != 0;
         more = WebPDemuxNextFrame(&frame)) {
      starts_.push_back(starts_.back() + shown_duration(frame.duration));
    }
    WebPDemuxReleaseIterator(&frame);
  }

  std::optional<TimedFrame> read() override {
    if (next_ + 1 == starts_.size()) return std::nullopt;
    std::uint8_t* canvas = nullptr;
    int end_in_milliseconds = 0;
    if (!WebPAnimDecoderGetNext(decoder_.get(), &canvas, &end_in_milliseconds))
      throw Failure{ExitCode::bad_input, name_ + " is damaged at frame " + std::to_string(next_)};
    av::Owned<AVFrame> pixels = av::make_frame(AV_PIX_FMT_RGBA, size_);
    const int row_bytes = 4 * size_.width;
    av_image_copy_plane(pixels->data[0], pixels->linesize[0], canvas, row_bytes, row_bytes, size_.height);
    const double start = starts_[next_++];
    return TimedFrame{std::move(pixels), start, starts_[next_] - start};
  }

  void rewind() override {
    WebPAnimDecoderReset(decoder_.get());
    next_ = 0;
  }

  [[nodiscard]] InputFacts facts() const override {
    return {.description = "webp in software",
            .rate = static_cast<double>(starts_.size() - 1) / starts_.back(),
            .length = starts_.back()};
  }

 private:
  std::string name_;
  /// The whole file, which the decoder refers to.
  std::vector<std::uint8_t> bytes_;
  std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> decoder_{nullptr, WebPAnimDecoderDelete};
  Size size_;
  /// When each frame starts, and then when the last one ends.
  std::vector<double> starts_{0};
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_animated_webp(const std::filesystem::path& file, std::string_view start) {
  WebPBitstreamFeatures features{};
  const VP8StatusCode status =
      WebPGetFeatures(reinterpret_cast<const std::uint8_t*>(start.data()), start.size(), &features);
  if (status != VP8_STATUS_OK || !features.has_animation) return nullptr;
  return std::make_unique<WebpReader>(file);
}

}  // namespace cuglow::viewer
