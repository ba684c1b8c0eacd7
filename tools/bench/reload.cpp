// From the write of a file until its code runs.
#include <fmt/core.h>
#include <cuglow/live_program.hpp>

#include <algorithm>
#include <random>
#include <thread>

#include "bench.hpp"
#include "child.hpp"
#include "picture.hpp"
#include "plain_nvrtc.hpp"

namespace cuglow::bench {
namespace {

using namespace std::chrono_literals;

constexpr int edits = 9;
constexpr int canvas_width = 1920;
constexpr int canvas_height = 1080;

/// A sample with a constant that no cache has seen, and an alpha to tell its frames by.
struct Edit {
  explicit Edit(std::string_view sample) : text(sample_kernel(sample)) {
    static std::mt19937 random{std::random_device{}()};
    static int count = 0;
    alpha = 1 + count++ % 250;
    text.replace(text.rfind("255"), 3, std::to_string(alpha));
    text.replace(text.find("200.0f"), 6, fmt::format("200.{:04}f", random() % 10'000));
  }

  std::string text;
  int alpha;
};

/// Milliseconds. The first three count from the write of the file.
struct Sample {
  double launched = 0;
  double finished = 0;
  double optimised = 0;
  double compile = 0;
  double assemble = 0;
  double load = 0;
};

double since(Clock::time_point start) { return Milliseconds{Clock::now() - start}.count(); }

double median_of(const std::vector<Sample>& samples, double Sample::*figure) {
  std::vector<double> values(samples.size());
  std::ranges::transform(samples, values.begin(), [&](const Sample& sample) { return sample.*figure; });
  return median(values);
}

class Canvas {
 public:
  explicit Canvas(const Bench& bench)
      : stream_(bench.stream), pixels_(bench.gpu, std::size_t{canvas_width} * canvas_height) {}

  void launch(const auto& render) const {
    render.launch(stream_, cover(canvas_width, canvas_height), pixels_, canvas_width, canvas_height, 1);
  }
  [[nodiscard]] std::vector<Pixel> read() const { return to_vector(stream_, pixels_); }

  /// Draws the first frame of an edit that was written at `start`.
  void first_frame(const auto& render, const Edit& edit, Clock::time_point start, Sample& sample) const {
    launch(render);
    sample.launched = since(start);
    stream_.synchronize();
    sample.finished = since(start);
    verify(
        std::ranges::all_of(read(), [&](Pixel pixel) { return static_cast<int>(pixel >> 24) == edit.alpha; }),
        "the first frame after a reload");
  }

  [[nodiscard]] double frame_time(const auto& render) const {
    constexpr int batch = 20;
    int frames = 0;
    const auto start = Clock::now();
    // Long enough that one interruption of the host does not decide a short kernel's time.
    for (; since(start) < 20; frames += batch) {
      for (int frame = 0; frame < batch; ++frame) launch(render);
      stream_.synchronize();
    }
    return since(start) / frames;
  }

 private:
  StreamRef stream_;
  DeviceBuffer<Pixel> pixels_;
};

Module plain_module(const Bench& bench, const Edit& edit) {
  return {bench.gpu, plain_nvrtc_ptx(edit.text, bench.gpu.device().compute_capability()).c_str()};
}

/// It is spared noticing the change, and shares the GPU with no frames.
Sample reload_plainly(const Bench& bench, const Canvas& canvas, const Edit& edit) {
  Sample sample;
  const auto start = Clock::now();
  bench.write("plain.cu", edit.text);
  const Module module = plain_module(bench, edit);
  canvas.first_frame(module.kernel<Pixel*, int, int, float>("render"), edit, start, sample);
  return sample;
}

/// What the rendering thread does until the new code is there.
enum class Meanwhile { draws, sleeps };

class Session {
 public:
  /// `prefix` keeps the file apart from those of other sessions. `host_code` follows each version of it.
  Session(const Bench& bench, const Canvas& canvas, const std::string& sample, const LiveOptions& options,
          const std::string& prefix = "", std::string host_code = {})
      : bench_(bench),
        canvas_(canvas),
        host_code_(std::move(host_code)),
        name_(prefix + sample),
        program_(bench.gpu, bench.write(name_, Edit{sample}.text + host_code_), options),
        render_(program_.kernel<Pixel*, int, int, float>("render")) {
    settle();
  }

  [[nodiscard]] const auto& render() const { return render_; }

  /// Returns after the first frame, which may be a draft's.
  Sample save(const Edit& edit, bool expect_cached = false, Meanwhile meanwhile = Meanwhile::draws) {
    saved_ = Clock::now();
    bench_.write(name_, edit.text + host_code_);
    std::optional<Reload> news;
    while (!(news = program_.poll()) || news->replaces_draft) {
      verify(since(saved_) < 60'000, "no reload within a minute");
      if (meanwhile == Meanwhile::sleeps) {
        std::this_thread::sleep_for(1ms);
      } else {
        canvas_.launch(render_);
        bench_.stream.synchronize();
      }
    }
    verify(news->swapped() && news->from_cache == expect_cached, to_string(*news));
    Sample sample{.compile = news->times.compile.count(),
                  .assemble = news->times.assemble.count(),
                  .load = news->times.load.count()};
    canvas_.first_frame(render_, edit, saved_, sample);
    return sample;
  }

  Sample save_and_settle(const Edit& edit, bool expect_cached = false,
                         Meanwhile meanwhile = Meanwhile::draws) {
    Sample sample = save(edit, expect_cached, meanwhile);
    const bool was_draft = program_.build()->optimization == Optimization::draft;
    while (program_.wait()) continue;
    sample.optimised = was_draft ? since(saved_) : sample.launched;
    settle();
    return sample;
  }

 private:
  /// Long enough for the old module to be unloaded.
  void settle() {
    while (program_.wait()) continue;
    std::this_thread::sleep_for(250ms);
  }

  const Bench& bench_;
  const Canvas& canvas_;
  std::string host_code_;
  std::string name_;
  LiveProgram program_;
  LiveKernel<Pixel*, int, int, float> render_;
  Clock::time_point saved_;
};

void add_edit_rows(Table& table, const std::string& label, const std::vector<Sample>& samples,
                   const std::vector<Sample>& plain, double speedup) {
  const auto row = [&](const char* name, double Sample::*figure) {
    return &table.rows.emplace_back(Row{label + name, median_of(samples, figure)});
  };
  Row* const launched = row(": to the first launch", &Sample::launched);
  launched->baseline = median_of(plain, &Sample::launched);
  launched->target = speedup_at_least(speedup);
  row(":   of which compiling", &Sample::compile);
  row(":   of which assembling", &Sample::assemble);
  row(":   of which loading", &Sample::load);
  row(": to the first finished frame", &Sample::finished)->baseline = median_of(plain, &Sample::finished);
  row(": to the optimised build", &Sample::optimised)->baseline = median_of(plain, &Sample::launched);
}

/// In a new process, with only the disk to remember by.
double second_start_time(const std::filesystem::path& file) {
  const std::optional<double> time = figure_from_child("--second-start", file);
  verify(time.has_value(), "the second start");
  return time.value_or(0);
}

void add_later_rows(Table& table, const Bench& bench, const Canvas& canvas, Session& session,
                    const std::string& name, double plain_time) {
  std::vector<Sample> overtaking(edits);
  for (Sample& sample : overtaking) {
    session.save(Edit{name});
    sample = session.save(Edit{name});
  }
  table.rows.push_back(
      {"cuglow: a save straight after another", median_of(overtaking, &Sample::launched), plain_time});

  const Edit versions[] = {Edit{name}, Edit{name}};
  for (const Edit& version : versions) session.save_and_settle(version);
  std::vector<Sample> undone(4);
  for (std::size_t i = 0; i < undone.size(); ++i) undone[i] = session.save_and_settle(versions[i % 2], true);
  table.rows.push_back({"cuglow: an undo", median_of(undone, &Sample::launched), {}, value_at_most(25)});
  table.rows.push_back({"cuglow: a second start, with loading NVRTC",
                        second_start_time(bench.write(name, versions[1].text)), plain_time});

  const Module module = plain_module(bench, versions[1]);
  const auto plain = module.kernel<Pixel*, int, int, float>("render");
  canvas.launch(plain);
  const std::vector<Pixel> expected = canvas.read();
  const auto times = race(
      9, {[&] { return canvas.frame_time(plain); }, [&] { return canvas.frame_time(session.render()); }});
  canvas.launch(session.render());
  verify(canvas.read() == expected, "the final code's picture");
  table.rows.push_back(
      {"a frame of the final code, against the plain build's", times[1], times[0], ratio_at_most(1.03)});
}

Table guard_table(const std::string& title, const std::vector<Sample>& guarded,
                  const std::vector<Sample>& unguarded) {
  const auto row = [&](const char* label, double Sample::*figure, std::optional<Target> target = {}) {
    return Row{label, median_of(guarded, figure), median_of(unguarded, figure), target};
  };
  return {title + ", with the guard",
          "ms",
          {row("against no guard: to the first launch", &Sample::launched, ratio_at_most(1.25)),
           row("against no guard:   of which compiling", &Sample::compile),
           row("against no guard:   of which assembling", &Sample::assemble),
           row("against no guard: to the optimised build", &Sample::optimised, ratio_at_most(1.25))}};
}

Table layout_table(const std::string& title, const std::vector<Sample>& checked,
                   const std::vector<Sample>& unchecked) {
  const auto row = [&](const char* label, double Sample::*figure) {
    return Row{label, median_of(checked, figure), median_of(unchecked, figure), ratio_at_most(1.05)};
  };
  return {title + ", checking layouts",
          "ms",
          {row("against ignoring them: to the first launch", &Sample::launched),
           row("against ignoring them: to the optimised build", &Sample::optimised)}};
}

void reload_sample(Bench& bench, const std::string& name, double speedup) {
  const Canvas canvas{bench};
  std::vector<Sample> plain;
  std::vector<Sample> live;
  std::vector<Sample> checked;
  std::vector<Sample> quiet;
  std::vector<Sample> without_types;
  reload_plainly(bench, canvas, Edit{name});
  Session session{bench, canvas, name, {}};
  Session guarded{bench, canvas, name, {.guard = GuardOptions{}}, "guarded_"};
  Session untyped{bench, canvas, name, {.changed_layout = ChangedLayout::ignore}, "untyped_"};
  // In turns, as a machine's speed drifts by more than some of the differences.
  for (int edit = 0; edit < edits; ++edit) {
    plain.push_back(reload_plainly(bench, canvas, Edit{name}));
    quiet.push_back(session.save_and_settle(Edit{name}, false, Meanwhile::sleeps));
    live.push_back(session.save_and_settle(Edit{name}));
    checked.push_back(guarded.save_and_settle(Edit{name}));
    without_types.push_back(untyped.save_and_settle(Edit{name}));
  }

  const double plain_time = median_of(plain, &Sample::launched);
  Table table{fmt::format("From the write of {}, at {}x{}", name, canvas_width, canvas_height),
              "ms",
              {{"NVRTC, cuModuleLoadData: to the first launch", plain_time}}};
  add_edit_rows(table, "cuglow", live, plain, speedup);
  table.rows.push_back({"cuglow: to the first launch, drawing nothing meanwhile",
                        median_of(quiet, &Sample::launched), plain_time, speedup_at_least(speedup)});
  add_later_rows(table, bench, canvas, session, name, plain_time);
  bench.add(table);
  bench.add(guard_table(table.title, checked, live));
  bench.add(layout_table(table.title, live, without_types));
}

/// A thousand lines of what a host program has around its kernels.
std::string thousand_host_lines() {
  constexpr std::string_view ten_lines = R"(class Pass{0} {{
 public:
  void draw(uchar4* pixels, const std::vector<float>& times) {{
    for (const float time : times) render<<<dim3(120, 68), dim3(16, 16)>>>(pixels, 1920, 1080, time);
    CHECK(cudaDeviceSynchronize());
    std::cout << "pass {0}: " << ++counts_[std::to_string(times.size())] << std::endl;
  }}
 private:
  std::map<std::string, int> counts_;
}};
)";
  std::string text =
      "#include <cuda_runtime.h>\n#include <iostream>\n#include <map>\n#include <string>\n#include <vector>\n"
      "#define CHECK(call) if (const cudaError_t status = (call)) throw std::runtime_error(#call)\n";
  for (int pass = 0; pass < 100; ++pass) text += fmt::format(ten_lines, pass);
  return text + "int main() { Pass0{}.draw(nullptr, {0}); }\n";
}

void add_mixed_rows(Table& table, const Bench& bench, const std::string& name) {
  const Canvas canvas{bench};
  Session alone{bench, canvas, name, {}};
  Session mixed{bench, canvas, name, {}, "mixed_", thousand_host_lines()};
  std::vector<Sample> without_host;
  std::vector<Sample> with_host;
  for (int edit = 0; edit < 2 * edits; ++edit) {
    without_host.push_back(alone.save_and_settle(Edit{name}, false, Meanwhile::sleeps));
    with_host.push_back(mixed.save_and_settle(Edit{name}, false, Meanwhile::sleeps));
  }
  for (const auto& [label, figure] : {std::pair{": to the first launch", &Sample::launched},
                                      {": to the optimised build", &Sample::optimised}}) {
    table.rows.push_back(
        {name + label, median_of(with_host, figure), median_of(without_host, figure), ratio_at_most(1.15)});
  }
}

}  // namespace

void reload_mixed(Bench& bench) {
  Table table{"A reload with 1,000 lines of host code in the file, against its device code alone", "ms", {}};
  for (const char* name : {"tiny.cu", "raymarcher.cu", "heavy_headers.cu"})
    add_mixed_rows(table, bench, name);
  bench.add(table);
}

void reload_tiny(Bench& bench) { reload_sample(bench, "tiny.cu", 1); }
void reload_raymarcher(Bench& bench) { reload_sample(bench, "raymarcher.cu", 5); }
void reload_headers(Bench& bench) { reload_sample(bench, "heavy_headers.cu", 8); }

double cached_start_time(const std::filesystem::path& file) {
  const Context gpu = Context::primary(0);
  const auto start = Clock::now();
  LiveProgram program{gpu, file};
  const std::optional<Reload> news = program.wait();
  verify(news && news->swapped() && news->from_cache, "a second start compiled");
  return since(start);
}

}  // namespace cuglow::bench
