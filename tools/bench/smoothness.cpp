// Whether frames keep their pace while a kernel is rebuilt.
#include <epoxy/gl.h>

#include <fmt/core.h>
#include <cuglow/live_program.hpp>
#include <cuglow/mapping.hpp>

#include <algorithm>
#include <future>
#include <map>
#include <random>

#include "bench.hpp"
#include "picture.hpp"

namespace cuglow::bench {
namespace {

using namespace std::chrono_literals;

constexpr int reloads = 5;

/// The raymarcher with a new constant, so that no cache has it, and with `alpha` to tell its frames by.
std::string edited_raymarcher(int alpha) {
  std::string source = sample_kernel("raymarcher.cu");
  source.replace(source.find("200.0f"), 6, fmt::format("200.{}f", std::random_device{}() % 10'000));
  return source.replace(source.rfind("255"), 3, std::to_string(alpha));
}

struct Pace {
  double median;
  double worst_excess;
};

Pace pace_of(const std::vector<double>& milliseconds) {
  const double middle = median(milliseconds);
  return {middle, std::ranges::max(milliseconds) - middle};
}

class Loop {
 public:
  explicit Loop(Bench& bench) : bench_(bench), buffer_(bench.gpu, picture_.buffer(), Access::overwrite) {}

  /// Milliseconds from before the poll until GL has drawn.
  template <class Render>
  double frame(const std::function<void()>& poll, const Render& render) {
    return microseconds_for([&] {
             poll();
             {
               const Mapping mapped{bench_.stream, buffer_};
               render.launch(bench_.stream, cover(picture_.width, picture_.height),
                             mapped.span<Pixel>(buffer_), picture_.width, picture_.height, 0);
             }
             picture_.draw();
             glFinish();
           }) /
           1000;
  }

  void check(int alpha) const {
    verify(std::ranges::all_of(picture_.read(),
                               [&](Pixel pixel) { return static_cast<int>(pixel >> 24) == alpha; }),
           "the frame after a reload");
  }

 private:
  Bench& bench_;
  Picture picture_{1920, 1080};
  GlBuffer buffer_;
};

/// By the kind of build that drew them.
std::map<Optimization, std::vector<double>> live_frames(Bench& bench, bool drafts) {
  Loop loop{bench};
  LiveProgram program{bench.gpu, bench.write("smooth.cu", edited_raymarcher(0)), {.drafts = drafts}};
  const auto render = program.kernel<Pixel*, int, int, float>("render");
  while (program.wait()) continue;
  for (int turn = 0; turn < 20; ++turn) loop.frame([] {}, render);

  std::map<Optimization, std::vector<double>> frames;
  for (int edit = 1; edit <= reloads; ++edit) {
    bench.write("smooth.cu", edited_raymarcher(edit));
    auto end = Clock::now() + 30s;
    const auto poll = [&] {
      // Long enough to take in the unloading of the old module.
      if (program.poll() && program.build()->optimization == Optimization::full) end = Clock::now() + 300ms;
    };
    while (Clock::now() < end) {
      const double time = loop.frame(poll, render);
      frames[program.build()->optimization].push_back(time);
    }
    loop.check(edit);
  }
  return frames;
}

/// The usual way to keep a compile off the rendering thread.
std::vector<double> worker_thread_frames(Bench& bench) {
  Loop loop{bench};
  Module module = bench.load(edited_raymarcher(0));
  auto render = module.kernel<Pixel*, int, int, float>("render");
  for (int turn = 0; turn < 20; ++turn) loop.frame([] {}, render);

  std::vector<double> frames;
  auto next = std::async(std::launch::async, [&] {
    return Module{bench.gpu, bench.compile(edited_raymarcher(1)).c_str()};
  });
  const auto poll = [&] {
    if (next.wait_for(0s) != std::future_status::ready) return;
    module = next.get();
    render = module.kernel<Pixel*, int, int, float>("render");
  };
  while (next.valid()) frames.push_back(loop.frame(poll, render));
  loop.check(1);
  return frames;
}

}  // namespace

void smoothness(Bench& bench) {
  const Pace usual = pace_of(worker_thread_frames(bench));
  const Pace plain = pace_of(live_frames(bench, false).at(Optimization::full));
  Table table{"1920x1080 frames of raymarcher.cu while it reloads, waiting for each",
              "ms",
              {{"median frame", plain.median},
               {"longest over the median: cuModuleLoadData on a thread", usual.worst_excess},
               {"longest over the median: cuglow, no drafts", plain.worst_excess, {}, value_at_most(2)}}};

  const auto with_drafts = live_frames(bench, true);
  const Pace full = pace_of(with_drafts.at(Optimization::full));
  table.rows.push_back(
      {"longest over the median: with drafts, optimised frames", full.worst_excess, {}, value_at_most(2)});
  if (with_drafts.contains(Optimization::draft)) {
    const Pace draft = pace_of(with_drafts.at(Optimization::draft));
    table.rows.push_back({"longest over the median: with drafts, the draft's frames",
                          draft.median + draft.worst_excess - plain.median,
                          {},
                          value_at_most(2)});
    table.rows.push_back({"median frame of a draft", draft.median, plain.median});
  }
  bench.add(table);
}

}  // namespace cuglow::bench
