// What the guard's checks cost a kernel.
#include <fmt/core.h>

#include "bench.hpp"
#include "child.hpp"
#include "workloads.hpp"

namespace cuglow::bench {

void guard(Bench& bench) {
  Table table{"A kernel under the guard", "us", {}};
  for (const auto& [sample, limit] : {std::pair<std::string, double>{"raymarcher.cu", 1.15},
                                      {"blur.cu", 1.2},
                                      {"neighbours.cu", 1.3},
                                      {"reduction.cu", 1.3},
                                      {"matrix_product.cu", 1.3}}) {
    const std::unique_ptr<Workload> plain = make_workload(bench.stream, sample, std::nullopt),
                                    guarded = make_workload(bench.stream, sample, GuardOptions{});
    const auto times =
        race(9, {[&] { return plain->time_launches(20); }, [&] { return guarded->time_launches(20); }});
    verify(plain->verified_output() == guarded->verified_output(), sample + " under the guard");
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
  const std::unique_ptr<Workload> plain = make_workload(stream, sample, std::nullopt);
  // The first launch is when compute-sanitizer instruments the kernel.
  plain->time_launches(1);
  return plain->time_launches(3);
}

}  // namespace cuglow::bench
