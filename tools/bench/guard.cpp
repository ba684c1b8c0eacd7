// What the guard's checks cost a kernel.
#include <fmt/core.h>
#include <cuglow/live_program.hpp>

#include <algorithm>

#include "bench.hpp"
#include "child.hpp"
#include "picture.hpp"

namespace cuglow::bench {
namespace {

constexpr int guarded_width = 3840, guarded_height = 2160;

/// raymarcher.cu, or blur.cu with a radius of 2.
class Workload {
 public:
  Workload(const StreamRef& stream, const std::string& sample, const std::optional<GuardOptions>& guard)
      : stream_(stream),
        is_blur_(sample == "blur.cu"),
        in_(stream.context(), std::size_t{guarded_width} * guarded_height),
        out_(stream.context(), in_.size()),
        program_(stream.context(), Source::memory(sample, sample_kernel(sample)),
                 {.drafts = false, .guard = guard}),
        kernel_(is_blur_ ? program_.function("blur", signature_of<Pixel*, int, int, float, Pixel*>)
                         : program_.function("render", signature_of<Pixel*, int, int, float>)) {
    const std::optional<Reload> news = program_.wait();
    verify(news && news->swapped(), news ? to_string(*news) : sample);
    std::vector<Pixel> noise(in_.size());
    std::ranges::generate(noise,
                          [state = Pixel{1}]() mutable { return state = state * 1664525 + 1013904223; });
    upload(stream_, in_, noise);
  }

  /// Microseconds for each.
  double time_launches(int count) {
    const LaunchShape shape = cover(guarded_width, guarded_height);
    const Argument<Pixel*> out{out_}, in{in_};
    const float time = 1;
    const double taken = microseconds_for([&] {
      for (int launch = 0; launch < count; ++launch) {
        if (is_blur_) {
          kernel_.launch(stream_, shape, PackedArguments{out, guarded_width, guarded_height, time, in});
        } else {
          kernel_.launch(stream_, shape, PackedArguments{out, guarded_width, guarded_height, time});
        }
      }
      stream_.synchronize();
    });
    const std::optional<Reload> news = program_.poll();
    verify(!news, news ? to_string(*news) : "");
    return taken / count;
  }

  [[nodiscard]] std::vector<Pixel> picture() const { return to_vector(stream_, out_); }

 private:
  StreamRef stream_;
  bool is_blur_;
  DeviceBuffer<Pixel> in_, out_;
  LiveProgram program_;
  LiveFunction kernel_;
};

}  // namespace

void guard(Bench& bench) {
  Table table{fmt::format("A kernel under the guard, at {}x{}", guarded_width, guarded_height), "us", {}};
  for (const auto& [sample, limit] :
       {std::pair<std::string, double>{"raymarcher.cu", 1.15}, {"blur.cu", 1.5}}) {
    Workload plain{bench.stream, sample, std::nullopt}, guarded{bench.stream, sample, GuardOptions{}};
    const auto times =
        race(9, {[&] { return plain.time_launches(20); }, [&] { return guarded.time_launches(20); }});
    verify(plain.picture() == guarded.picture(), "the guarded picture");
    table.rows.push_back({sample + ": no checks", times[0]});
    table.rows.push_back({sample + ": the guard", times[1], times[0], ratio_at_most(limit)});
    if (const std::optional<double> time = figure_from_child("--unguarded", sample, "compute-sanitizer")) {
      table.rows.push_back({sample + ": compute-sanitizer's memcheck", *time, times[0]});
    } else {
      fmt::print("skipped: compute-sanitizer is not on PATH, or does not run {} here\n", sample);
    }
  }
  bench.add(table);
}

double unguarded_time(const std::string& sample) {
  const Context gpu = Context::primary(0);
  const Stream stream{gpu};
  Workload plain{stream, sample, std::nullopt};
  // The first launch is when compute-sanitizer instruments the kernel.
  plain.time_launches(1);
  return plain.time_launches(3);
}

}  // namespace cuglow::bench
