// Radiance pictures, through stb_image.
#include <fmt/core.h>
#include <stb_image.h>

#include <fstream>
#include <utility>

#include "viewer/failure.hpp"
#include "viewer/input/reader.hpp"

namespace cuglow::viewer {
namespace {

/// stb makes up the pixels that a truncated file lacks, so this notes when it asks for more than there is.
struct WatchedFile {
  std::ifstream stream;
  bool ran_out = false;

  static int read(void* self, char* to, int size) {
    auto& file = *static_cast<WatchedFile*>(self);
    const auto count = static_cast<int>(file.stream.read(to, size).gcount());
    file.ran_out |= count == 0;
    return count;
  }
  static void skip(void* self, int count) {
    static_cast<WatchedFile*>(self)->stream.seekg(count, std::ios::cur);
  }
  static int is_at_end(void* self) { return static_cast<WatchedFile*>(self)->stream.eof(); }
};

class RadianceReader final : public Reader {
 public:
  explicit RadianceReader(std::filesystem::path file) : file_(std::move(file)) {}

  std::optional<TimedFrame> read() override {
    if (std::exchange(is_read_, true)) return std::nullopt;
    Size size;
    if (stbi_info(file_.c_str(), &size.width, &size.height, nullptr)) check_input_size(size);
    WatchedFile file{std::ifstream{file_, std::ios::binary}};
    const stbi_io_callbacks callbacks{WatchedFile::read, WatchedFile::skip, WatchedFile::is_at_end};
    const std::unique_ptr<float, void (*)(void*)> rgb{
        stbi_loadf_from_callbacks(&callbacks, &file, &size.width, &size.height, nullptr, 3), stbi_image_free};
    if (!rgb || file.ran_out || size.area() == 0) {
      throw Failure{
          ExitCode::bad_input,
          fmt::format("{} is damaged, or is an unusual kind of Radiance picture: {}", file_.string(),
                      rgb || file.ran_out ? "pixels are missing" : stbi_failure_reason())};
    }

    av::Owned<AVFrame> pixels = av::make_frame(AV_PIX_FMT_GBRPF32, size);
    const float* sample = rgb.get();
    for (std::ptrdiff_t y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        for (const int plane : {2, 0, 1})
          reinterpret_cast<float*>(pixels->data[plane] + y * pixels->linesize[plane])[x] = *sample++;
      }
    }
    return TimedFrame{std::move(pixels)};
  }

  void rewind() override { is_read_ = false; }

  [[nodiscard]] InputFacts facts() const override { return {.description = "hdr in software"}; }

 private:
  std::filesystem::path file_;
  bool is_read_ = false;
};

}  // namespace

std::unique_ptr<Reader> open_radiance(const std::filesystem::path& file, std::string_view start) {
  if (!start.starts_with("#?RADIANCE\n") && !start.starts_with("#?RGBE\n")) return nullptr;
  return std::make_unique<RadianceReader>(file);
}

}  // namespace cuglow::viewer
