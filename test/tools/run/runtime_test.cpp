// A whole program that nvcc built, on the CUDA runtime. The runtime cannot start on the fake driver.
#include "tools/run/following.hpp"

namespace cuglow::test {
namespace {

struct RuntimeProgram : Following {
  RuntimeProgram() : Following("runtime_program.cu") {}

  void build_and_follow(const std::string& nvcc_option) {
    const Finished nvcc = run({{find_nvcc(), "-std=c++17", "--extended-lambda", "-arch=" + device_arch(),
                                "-DVERSION=0", nvcc_option, "-o", folder / "app", source}});
    INFO(nvcc.err);
    REQUIRE(nvcc.exit_code == 0);
    start({"--source", source}, folder / "app");
  }
};

}  // namespace

TEST_CASE_METHOD(RuntimeProgram, "a program on the runtime API takes edits with its state intact") {
  NEEDS_GPU();
  SKIP_UNLESS(!find_nvcc().empty(), "needs nvcc");
  const char* const option =
      GENERATE("--cudart=static", "--cudart=shared", "--default-stream=per-thread", "-rdc=true");
  INFO(option);
  build_and_follow(option);
  CHECK(ask("stamp") == 0);
  ask("make shape");
  ask("set count");
  save(version(2));
  REQUIRE(comes_to("stamp", 2));
  for (const char* request : {"thread", "extended", "roomy", "together", "ask shape"}) {
    INFO(request);
    const int answer = ask(request);
    if (answer != 2) FAIL(answer << '\n' << finish().err);
  }
  CHECK(ask("tally") == 1202);
  CHECK(ask("get count") == 1002);
  CHECK(ask("get managed") == 200);
  ask("set count");
  CHECK(ask("tally") == 1402);
  CHECK(ask("lambda") == 50);
  REQUIRE(says("a lambda or an unnamed type"));

  ask("capture");
  save(version(9));
  REQUIRE(comes_to("stamp", -1));
  REQUIRE(says("back on the last good build"));
  ask("set bias");
  CHECK(ask("stamp") == 1002);
  save(version(3));
  REQUIRE(comes_to("stamp", 1003));
  CHECK(ask("replay") == 1003);
  ask("reset");
  CHECK(ask("stamp") == 3);

  const Finished end = finish();
  INFO(end.err);
  CHECK(end.exit_code == 0);
  CHECK_CONTAINS(end.err, "runtime_program.cu:23: error: write of 4 bytes");
}

}  // namespace cuglow::test
