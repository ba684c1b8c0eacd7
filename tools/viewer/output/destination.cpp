#include "viewer/output/destination.hpp"

#include <fmt/core.h>

#include <utility>

#include "viewer/failure.hpp"
#include "viewer/output/encoder.hpp"
#include "viewer/system.hpp"

namespace cuglow::viewer {

namespace fs = std::filesystem;

Destination::Destination(OutputName name, std::vector<fs::path> inputs)
    : name_(std::move(name)),
      kind_(name_.digits     ? Kind::sequence
            : name_.is_png() ? Kind::picture
                             : Kind::video),
      inputs_(std::move(inputs)) {
  const fs::path given = name_.path;
  if (kind_ == Kind::video && !can_encode_video(given)) {
    throw Failure{ExitCode::usage,
                  fmt::format("-o {}: give NAME.png, a sequence such as NAME%04d.png, or a video such "
                              "as NAME.mp4, .mkv or .webm",
                              given.string())};
  }
  if (kind_ == Kind::sequence) {
    folder_ = fs::weakly_canonical(fs::current_path() / given.parent_path());
  } else {
    // Writing through a link leaves the link in place.
    name_.path = fs::weakly_canonical(fs::absolute(given));
    folder_ = name_.path.parent_path();
    if (name_.path.extension() != given.extension()) {
      throw Failure{ExitCode::usage, fmt::format("-o {} leads to {}, another kind of file", given.string(),
                                                 name_.path.string())};
    }
  }
  check_target(name_.file_name(0));
  drafts_ = make_temporary_folder(folder_);
}

Destination::~Destination() {
  encoder_.reset();
  std::error_code ignored;
  fs::remove_all(drafts_, ignored);
}

void Destination::check_target(const std::string& name) const {
  const fs::path target = folder_ / name;
  if (fs::exists(target) && !fs::is_regular_file(target)) {
    throw Failure{ExitCode::usage, fmt::format("-o {} is not a file", target.string())};
  }
  for (const fs::path& input : inputs_) {
    if (std::error_code ignored; fs::equivalent(input, target, ignored)) {
      throw Failure{ExitCode::usage, fmt::format("-o would overwrite the input, {}", input.string())};
    }
  }
}

void Destination::add(std::span<const Rgba8> pixels, Size size, double rate, std::optional<double> time) {
  if (!encoder_) {
    const std::string name = name_.file_name(written_.size());
    check_target(name);
    encoder_ = std::make_unique<Encoder>(drafts_ / name, size, rate, pixel_aspect_);
    written_.push_back(name);
  }
  encoder_->add(pixels, kind_ == Kind::video ? time : std::nullopt);
  if (kind_ != Kind::video) std::exchange(encoder_, {})->finish();
}

void Destination::commit() {
  if (encoder_) std::exchange(encoder_, {})->finish();
  for (const std::string& name : written_) {
    flush_to_disk(drafts_ / name);
    if (fs::exists(folder_ / name)) fs::permissions(drafts_ / name, fs::status(folder_ / name).permissions());
  }
  for (const std::string& name : written_) fs::rename(drafts_ / name, folder_ / name);
}

}  // namespace cuglow::viewer
