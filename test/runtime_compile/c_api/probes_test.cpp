#include <cuglow/c/probes.h>

#include "calling.hpp"

namespace cuglow::test {

TEST_CASE_METHOD(CHost, "C traps a NaN, takes a profile and watches a thread", "[cpu]") {
  cuglow_program_options options{};
  options.probes = CUGLOW_PROBE_NAN | CUGLOW_PROBE_PROFILE | CUGLOW_PROBE_WATCH;
  const auto program =
      make(cuglow_program_destroy, cuglow_program_create, context.get(), "root.cu",
           "#include <cuglow/watch.cuh>\n__global__ void root() { CUGLOW_WATCH(sqrtf(2.f - threadIdx.x)); }",
           &options);
  const auto root =
      make(cuglow_kernel_destroy, cuglow_program_kernel, program.get(), "root", nullptr, 0U, CUGLOW_REQUIRED);
  const cuglow_news* news = nullptr;
  OK(cuglow_program_wait(program.get(), &news));
  CHECK(cuglow_program_set_probes(program.get(), 8) == CUGLOW_INVALID_ARGUMENT);
  OK(cuglow_program_watch_thread(program.get(), std::array{1U, 0U, 0U}.data()));
  OK(cuglow_program_map_costs(program.get(), 4, 1));
  const cuglow_launch_shape shape{{1, 1, 1}, {4, 1, 1}, 0};
  OK(cuglow_launch(root.get(), stream.get(), &shape, nullptr, nullptr, 0));
  const auto profile = make(cuglow_profile_destroy, cuglow_program_take_profile, program.get());
  const auto watched = make(cuglow_watched_destroy, cuglow_program_take_watched, program.get());
  CHECK((profile->width == 4 && profile->height == 1));
  NEEDS_RUNNING_KERNELS();

  REQUIRE(profile->line_count == 1);
  CHECK((std::string{profile->lines->file} == "root.cu" && profile->lines->line == 2));
  CHECK(profile->lines->count == std::uint64_t{4} * profile->costs[3]);
  REQUIRE(watched->print_count == 1);
  CHECK(std::string{watched->prints->text} == "sqrtf(2.f - threadIdx.x) = 1");
  OK(cuglow_program_poll(program.get(), &news));
  REQUIRE(news != nullptr);
  CHECK(news->outcome == CUGLOW_FOUND_NAN);
  CHECK_CONTAINS(news->text, "root.cu:2: error: sqrt(-1) made a NaN, at (3, 0)");
}

}  // namespace cuglow::test
