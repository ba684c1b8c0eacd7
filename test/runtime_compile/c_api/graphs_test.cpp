#include <cuglow/c/graph.h>
#include <cuglow/graph.hpp>

#include "calling.hpp"

namespace cuglow::test {

TEST_CASE_METHOD(CHost, "C follows a graph of a cooperative launch through a reload") {
  const char* const text = R"(#include <cooperative_groups.h>
    __global__ void count(int* total) { atomicAdd(total, STEP); cooperative_groups::this_grid().sync(); })";
  const std::array<const char*, 3> defines{"STEP", "1"};
  cuglow_program_options options{};
  options.defines = defines.data();
  options.no_drafts = options.guard = true;
  const auto program =
      make(cuglow_program_destroy, cuglow_program_create, context.get(), "count.cu", text, &options);
  const cuglow_parameter pointer{CUGLOW_POINTER, 8};
  const auto kernel = make(cuglow_kernel_destroy, cuglow_program_kernel, program.get(), "count", &pointer, 1U,
                           CUGLOW_REQUIRED);
  const auto memory = make(cuglow_memory_destroy, cuglow_memory_create, context.get(), sizeof(int));
  const std::uint64_t address = cuglow_memory_address(memory.get());
  const void* const value = &address;
  int total = 0, most = 0;
  OK(cuglow_upload(stream.get(), address, &total, sizeof total));

  cuglow_launch_shape shape{};
  OK(cuglow_cover(512, 1, 1, &shape));
  OK(cuglow_kernel_cooperative_blocks(kernel.get(), shape.block[0], 0, &most));
  CHECK(most >= 2);
  const auto launch = [&] { return cuglow_launch(kernel.get(), stream.get(), &shape, &value, nullptr, 1); };
  CHECK(launch() == CUGLOW_INVALID_ARGUMENT);
  CHECK_CONTAINS(cuglow_last_error(), "calls grid.sync()");
  shape.cooperation = CUGLOW_COOPERATIVE;

  const Graph graph{host.stream, [&] { OK(launch()); }};
  const GraphRef handles = graph;
  const auto followed = make(cuglow_live_graph_destroy, cuglow_program_follow, program.get(), handles.graph,
                             handles.executable, stream.get());
  CHECK(cuglow_live_graph_nodes(followed.get()) == 1);
  OK(cuglow_live_graph_launch(followed.get()));
  OK(cuglow_program_set_define(program.get(), "STEP", "10"));
  for (const cuglow_news* news = nullptr; cuglow_program_wait(program.get(), &news) == CUGLOW_OK && news;) {
    INFO(news->text);
    CHECK(news->outcome == CUGLOW_SWAPPED);
    CHECK(news->graph_to_capture_count == 0);
  }
  CHECK_FALSE(cuglow_live_graph_needs_capture(followed.get()));
  OK(cuglow_program_before_replay(program.get(), stream.get()));
  graph.launch(host.stream);
  OK(cuglow_download(stream.get(), &total, address, sizeof total));
  if (on_fake_driver()) {
    const std::vector<fake::Launch> launches = fake_driver().launches();
    CHECK(launches.back().is_cooperative);
    CHECK(launches.back().module != launches.front().module);
  } else {
    CHECK(total == 512 * 11);
  }
}

}  // namespace cuglow::test
