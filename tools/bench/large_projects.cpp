// Edits to a program of many headers, and to one of many kernels.
#include <fmt/core.h>

#include "session.hpp"

namespace cuglow::bench {
namespace {

/// Each header has a small function, and the kernel calls them all.
Subject thousand_headers(const Bench& bench) {
  std::string includes, calls;
  for (int header = 0; header < 1000; ++header) {
    bench.write(
        fmt::format("step_{}.cuh", header),
        fmt::format("#pragma once\n__device__ inline float step_{0}(float x) {{ return x * 0.5f + {0}; }}\n",
                    header));
    includes += fmt::format("#include \"step_{}.cuh\"\n", header);
    calls += fmt::format("  time = step_{}(time);\n", header);
  }
  std::string kernel = sample_kernel("tiny.cu");
  return {"thousand_headers.cu", includes + kernel.insert(kernel.find("  pixels["), calls)};
}

Subject hundred_kernels() {
  constexpr std::string_view filter =
      R"(extern "C" __global__ void filter_{0}(float* out, const float* in, int w, int h, float t) {{
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= w || y >= h) return;
  float sum = 0;
  for (int j = -1; j <= 1; ++j) sum += in[min(max(y + j, 0), h - 1) * w + x] * {0}.5f;
  out[y * w + x] = sum * __sinf(t + x);
}}
)";
  // The edited kernel is the first, so each edit moves all the others.
  std::string text = sample_kernel("tiny.cu");
  for (int kernel = 1; kernel < 100; ++kernel) text += fmt::format(filter, kernel);
  return {"hundred_kernels.cu", text};
}

struct Samples {
  std::vector<Sample> with_drafts, without_drafts, numbers;
};

Samples time_edits(const Bench& bench, const Subject& subject, const std::optional<GuardOptions>& guard) {
  const Canvas canvas{bench, 640, 360};
  Session drafting{bench, canvas, subject, {.guard = guard}};
  Session plain{bench, canvas, subject, {.drafts = false, .guard = guard}, "plain_"};
  Samples samples;
  for (std::size_t edit = 0; edit < (bench.edits + 1) / 2; ++edit) {
    samples.with_drafts.push_back(drafting.save_and_settle(drafting.expression_edit()));
    samples.without_drafts.push_back(plain.save_and_settle(plain.expression_edit()));
  }
  for (std::size_t edit = 0; edit < bench.edits; ++edit)
    samples.numbers.push_back(drafting.save(drafting.number_edit()));
  return samples;
}

void add_project_rows(Table& table, const std::string& label, const Samples& samples, Target target) {
  const double without = median_of(samples.without_drafts, &Sample::launched);
  const auto with = [&](double Sample::*figure) { return median_of(samples.with_drafts, figure); };
  table.rows.push_back({label + ": no drafts", without});
  table.rows.push_back({label + ": with drafts", with(&Sample::launched), without, target});
  table.rows.push_back({label + ":   of which compiling", with(&Sample::compile)});
  table.rows.push_back({label + ":   of which assembling", with(&Sample::assemble)});
  table.rows.push_back({label + ":   of which loading", with(&Sample::load)});
  table.rows.push_back(
      {label + ": a changed number", median_of(samples.numbers, &Sample::launched), {}, value_at_most(10)});
}

}  // namespace

void large_projects(Bench& bench) {
  Table table{"From the write of a large project's source to the first launch", "ms", {}};
  add_project_rows(table, "1,000 headers", time_edits(bench, thousand_headers(bench), std::nullopt),
                   ratio_at_most(1));
  add_project_rows(table, "100 guarded kernels", time_edits(bench, hundred_kernels(), GuardOptions{}),
                   value_at_most(250));
  bench.add(table);
}

}  // namespace cuglow::bench
