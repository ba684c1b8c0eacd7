#pragma once

#include "viewer/input/reader.hpp"

namespace cuglow::viewer {

/// A position among the frames of a picture or video file. Whatever is wrong with the file throws Failure.
class Decoder {
 public:
  /// With `nvdec`, frames come in device memory and in order with that stream, if NVDEC can decode this file.
  /// It starts at the first frame. `sequence_rate` is for numbered pictures, which have no rate of their own.
  Decoder(std::filesystem::path file, const std::optional<StreamRef>& nvdec, Pace pace,
          std::optional<double> sequence_rate = {});

  /// Valid until the position changes.
  [[nodiscard]] const AVFrame& frame() const { return *current_.pixels; }
  [[nodiscard]] TimedFrame take_frame() && { return std::move(current_); }
  /// When it starts and ends, in seconds from the first frame.
  [[nodiscard]] double time() const { return current_.time; }
  [[nodiscard]] double end_time() const { return current_.time + current_.duration; }
  [[nodiscard]] Orientation orientation() const { return current_.orientation; }
  [[nodiscard]] InputFacts facts() const;

  /// False at the end, where there is no frame() and the times stay.
  bool next();
  void rewind();
  /// To the frame that is shown at that time. False if the file ends before it.
  bool skip_to(double time);

 private:
  void read_first_frame();

  std::filesystem::path file_;
  std::unique_ptr<Reader> reader_;
  TimedFrame current_;
  /// The frame after the current one, if skip_to() had to read it to learn when it starts.
  std::optional<TimedFrame> ahead_;
};

}  // namespace cuglow::viewer
