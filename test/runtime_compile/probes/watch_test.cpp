#include <fmt/core.h>

#include "probed.hpp"

namespace cuglow::test {
namespace {

std::vector<std::string> lines_of(const Watched& watched) {
  std::vector<std::string> lines;
  lines.reserve(watched.prints.size());
  for (const Watched::Print& print : watched.prints)
    lines.push_back(fmt::format("{}:{}: {}", print.file, print.line, print.text));
  return lines;
}

}  // namespace

TEST_CASE("the watch records one thread's values and prints, with their lines", "[cpu]") {
  Probed probed{R"cuda(#include <cuglow/watch.cuh>
    struct Opaque { int w, h; };
    extern "C" __global__ void look(int repeats) {
      const int x = blockIdx.x * blockDim.x + threadIdx.x, y = threadIdx.y;
      const float half = CUGLOW_WATCH(x * 0.1f);
      CUGLOW_WATCH(make_int2(x, y)); CUGLOW_WATCH(float4{half, 1, 2, 3});
      CUGLOW_WATCH(x > y); CUGLOW_WATCH(~0ULL); CUGLOW_WATCH(Opaque{}); CUGLOW_WATCH(1.0 / 3);
      char word[] = {char('a' + y), 'z', 0};
      printf("%d%% %5.2f|%-4s|%lld %c %*d %hx %y\n", x, half, word, -(1LL << 40), 'c', 3, y, 255);
      for (int turn = 0; turn < repeats; ++turn) printf("turn %d", turn);
    })cuda",
                {.watch = true},
                {.guard = GuardOptions{.time_budget = std::chrono::minutes{1}}}};
  const auto look = probed.program.kernel<int>("look");
  const auto watched = [&](int repeats) {
    look.launch(probed.host.stream, {{2}, {32, 4}}, repeats);
    return probed.program.take_watched();
  };
  CHECK(watched(1).prints.empty());
  probed.program.watch_thread({{35, 2, 0}});
  NEEDS_RUNNING_KERNELS();
  CHECK(lines_of(watched(2)) ==
        std::vector<std::string>{"probed.cu:5: x * 0.1f = 3.5", "probed.cu:6: make_int2(x, y) = (35, 2)",
                                 "probed.cu:6: float4{half, 1, 2, 3} = (3.5, 1, 2, 3)",
                                 "probed.cu:7: x > y = true", "probed.cu:7: ~0ULL = 18446744073709551615",
                                 "probed.cu:7: Opaque{} cannot be shown; watch its members",
                                 "probed.cu:7: 1.0 / 3 = 0.33333333333333331",
                                 "probed.cu:9: 35%  3.50|cz  |-1099511627776 c   2 ff %y",
                                 "probed.cu:10: turn 0", "probed.cu:10: turn 1"});

  const Watched many = watched(7000);
  CHECK(many.is_cut_short);
  REQUIRE(many.prints.size() > 5000);
  CHECK(many.prints.back().text == fmt::format("turn {}", many.prints.size() - 9));

  // The choice of thread outlasts a reload.
  probed.program.reload();
  next_swap(probed.program);
  const Watched again = watched(0);
  CHECK((again.prints.size() == 8 && !again.is_cut_short));
  probed.program.watch_thread({{64, 2, 0}});
  CHECK(watched(1).prints.empty());
}

}  // namespace cuglow::test
