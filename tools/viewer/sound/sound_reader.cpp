#include "viewer/sound/sound_reader.hpp"

#include <cmath>
#include <span>

namespace cuglow::viewer {

SoundReader::SoundReader(std::filesystem::path file) : file_(std::move(file)) { rewind(); }

std::string SoundReader::complaint() const {
  return "the sound of " + file_.string() + ", which --no-sound leaves out, cannot be read";
}

void SoundReader::rewind() {
  AVDictionary* settings = nullptr;
  av_dict_set(&settings, "merge_pmt_versions", "1", 0);
  AVFormatContext* opened = nullptr;
  const int result = avformat_open_input(&opened, av::url_of(file_).c_str(), nullptr, &settings);
  av_dict_free(&settings);
  av::check(result, complaint());
  container_.reset(opened);
  av::check(avformat_find_stream_info(opened, nullptr), complaint());
  const int video = av_find_best_stream(opened, AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0),
            index = av_find_best_stream(opened, AVMEDIA_TYPE_AUDIO, -1, video, nullptr, 0);
  track_ = index < 0 ? nullptr : opened->streams[index];
  for (AVStream* other : std::span{opened->streams, opened->nb_streams}) {
    if (other != track_) other->discard = AVDISCARD_ALL;
  }
  shift_ = 0;
  end_.reset();
}

std::optional<SoundPacket> SoundReader::read() {
  SoundPacket packet{av::Owned<AVPacket>{av_packet_alloc()}};
  do {
    av_packet_unref(packet.data.get());
    const int result = av_read_frame(container_.get(), packet.data.get());
    if (result == AVERROR_EOF) return std::nullopt;
    if (result < 0) av::check(result, complaint());
  } while (packet.data->stream_index != track_->index || packet.data->size == 0);

  const double tick = av_q2d(track_->time_base);
  const int samples = av_get_audio_frame_duration2(track_->codecpar, packet.data->size),
            rate = track_->codecpar->sample_rate;
  // A count of samples is more exact than ticks, which Matroska rounds to the millisecond.
  packet.length = static_cast<double>(packet.data->duration) * tick;
  if (samples > 0 && rate > 0 &&
      (packet.length == 0 || std::abs(packet.length * rate - samples) < tick * rate))
    packet.length = static_cast<double>(samples) / rate;
  packet.start = packet.data->pts == AV_NOPTS_VALUE ? end_.value_or(0)
                                                    : static_cast<double>(packet.data->pts) * tick + shift_;
  constexpr double longest_overlap = 0.1, longest_silence = 10;
  if (end_ && (container_->iformat->flags & AVFMT_TS_DISCONT) != 0 &&
      (packet.start < *end_ - longest_overlap || packet.start > *end_ + longest_silence)) {
    shift_ += *end_ - packet.start;
    packet.start = *end_;
  }
  packet.is_first = !end_;
  end_ = packet.end();
  return packet;
}

}  // namespace cuglow::viewer
