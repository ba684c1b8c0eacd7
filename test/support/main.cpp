#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"

#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_case_info.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
using ListenerBase = Catch::EventListenerBase;
#else
using ListenerBase = Catch::TestEventListenerBase;
#endif

#include <cuda.h>
#include <fmt/core.h>
#include <cuglow/detail/shared_library.hpp>

#include <cstdlib>
#include <vector>

#include "support/files.hpp"

namespace {

constexpr int exit_skipped = 77;

struct Run {
  bool real_driver = false;
  bool cpu_driver = false;
  std::string skip_reason;
  int passed = 0, failed = 0, skipped = 0;
};

Run& run() {
  static Run state;
  return state;
}

// Catch2 v2 has no notion of a skipped test, so the count is kept here.
class Tally : public ListenerBase {
 public:
  using ListenerBase::ListenerBase;

  void testCaseStarting(const Catch::TestCaseInfo& info) override {
    ListenerBase::testCaseStarting(info);
    name_ = info.name;
    run().skip_reason.clear();
  }

  void testCaseEnded(const Catch::TestCaseStats& stats) override {
    ListenerBase::testCaseEnded(stats);
    if (stats.totals.assertions.failed > 0) {
      ++run().failed;
    } else if (run().skip_reason.empty()) {
      ++run().passed;
    } else {
      ++run().skipped;
      fmt::print("skipped ({}): {}\n", run().skip_reason, name_);
    }
  }

 private:
  std::string name_;
};

bool machine_has_gpu() {
  const auto init =
      cuglow::detail::SharedLibrary::open("libcuda.so.1").find<CUresult (*)(unsigned)>("cuInit");
  return init && init(0) == CUDA_SUCCESS;
}

}  // namespace

CATCH_REGISTER_LISTENER(Tally)

bool cuglow::test::on_real_driver() { return run().real_driver; }
bool cuglow::test::on_cpu_driver() { return run().cpu_driver; }
void cuglow::test::record_skip(std::string_view reason) { run().skip_reason = reason; }

int main(int argc, char** argv) try {
  std::vector<char*> arguments(argv, argv + argc);
  run().real_driver = std::erase(arguments, std::string_view{"--real-driver"}) > 0;
  run().cpu_driver = std::erase(arguments, std::string_view{"--cpu-driver"}) > 0;
  // The programs that tests start inherit the choice.
  unsetenv("CUGLOW_DEVICE");
  if (run().cpu_driver) {
    setenv("CUGLOW_DEVICE", "cpu", 1);
    fmt::print("kernels run on the CPU device, not on a GPU\n");
  } else if (!run().real_driver) {
    setenv("CUGLOW_CUDA_LIBRARY", cuglow::test::program("libfake-cuda.so").c_str(), 1);
  } else if (!machine_has_gpu()) {
    fmt::print("skipped: this machine has no NVIDIA GPU\n");
    return exit_skipped;
  }
  const cuglow::test::Folder cache;
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);

  const int failures = Catch::Session{}.run(static_cast<int>(arguments.size()), arguments.data());
  fmt::print("{} passed, {} failed, {} skipped\n", run().passed, run().failed, run().skipped);
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return EXIT_FAILURE;
}
