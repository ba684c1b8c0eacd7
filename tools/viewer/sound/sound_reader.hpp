#pragma once

#include <filesystem>
#include <optional>

#include "viewer/ffmpeg.hpp"

namespace cuglow::viewer {

/// A packet of sound. Its times are in seconds.
struct SoundPacket {
  av::Owned<AVPacket> data{};
  double start = 0, length = 0;
  /// Nothing comes before it in the file.
  bool is_first = false;

  [[nodiscard]] double end() const { return start + length; }
};

/// The packets of a file's main sound track, timed by the file's own clock. As in the Demuxer, recordings
/// that were joined end to end follow on from each other. Whatever is wrong with the file throws Failure.
class SoundReader {
 public:
  explicit SoundReader(std::filesystem::path file);

  /// Null if the file has no sound. It is valid until rewind().
  [[nodiscard]] const AVStream* track() const { return track_; }
  /// Nothing at the end.
  std::optional<SoundPacket> read();
  void rewind();
  /// The start of a message about damage.
  [[nodiscard]] std::string complaint() const;

 private:
  std::filesystem::path file_;
  av::Owned<AVFormatContext> container_;
  AVStream* track_ = nullptr;
  /// What is added to the times of the present recording.
  double shift_ = 0;
  /// Of the last packet.
  std::optional<double> end_;
};

}  // namespace cuglow::viewer
