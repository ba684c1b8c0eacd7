#include "options.hpp"

#include <charconv>
#include <cstdio>
#include <string_view>

namespace example {
namespace {

bool read_count(std::string_view text, int& count) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  return error == std::errc{} && end == text.end() && count > 0;
}

}  // namespace

std::optional<Options> read_options(int argc, char** argv) {
  const auto folder = std::filesystem::canonical("/proc/self/exe").parent_path();
  Options options{weakly_canonical(folder / "example-kernels" / "vulkan.cu")};
  bool is_understood = true;
  for (int index = 1; index < argc && is_understood; ++index) {
    const std::string_view word = argv[index];
    const bool has_value = index + 1 < argc;
    if (word == "--validate") {
      options.validate = true;
    } else if (word == "--save" && has_value) {
      options.save_to = argv[++index];
    } else if (word == "--frames" && has_value) {
      is_understood = read_count(argv[++index], options.frames.emplace());
    } else if (word == "--edits" && has_value) {
      is_understood = read_count(argv[++index], options.edits);
    } else {
      is_understood = word.ends_with(".cu");
      options.kernel = word;
    }
  }
  if (!is_understood) {
    std::fprintf(stderr, "usage: %s [KERNEL.cu] [--validate] [--save FILE.ppm] [--frames N] [--edits N]\n",
                 argv[0]);
    return std::nullopt;
  }
  if (!options.frames && (!options.save_to.empty() || options.edits > 0)) options.frames = 3;
  return options;
}

}  // namespace example
