#include "support/host.hpp"

#include <fmt/core.h>
#include <cuglow/compiler.hpp>
#include <cuglow/detail/shared_library.hpp>

#include "support/files.hpp"

namespace cuglow::test {
namespace {

ContextRef lend_context() {
  if (on_fake_driver()) fake_driver().reset();
  // Creating a context takes a third of a second on a GPU, so tests share one.
  static const ForeignContext shared;
  return Context::borrow(shared.handle());
}

}  // namespace

fake::Control& fake_driver() {
  static fake::Control* const control = detail::SharedLibrary::open(program("libfake-cuda.so"))
                                            .find<fake::Control* (*)()>("fake_cuda_control")();
  return *control;
}

CUcontext current_context() {
  CUcontext context = nullptr;
  driver().cuCtxGetCurrent(&context);
  return context;
}

ForeignContext::ForeignContext(CUdevice device) {
  // Looking a call up does not initialise the driver.
  driver();
  CUGLOW_DRIVER_CALL(cuCtxCreate, 3020)(&handle_, 0, device);
  driver().cuCtxPopCurrent(&handle_);
}

ForeignContext::~ForeignContext() {
  reinterpret_cast<PFN_cuCtxDestroy_v4000>(find_driver_address("cuCtxDestroy", 4000))(handle_);
}

Host::Host() : gpu(lend_context()), stream(gpu) {}

Host::~Host() {
  CHECK(current_context() == nullptr);
  if (!on_fake_driver()) return;
  const std::vector<std::string> violations = fake_driver().take_violations();
  CAPTURE(violations);
  CHECK(violations.empty());
  CHECK(fake_driver().objects(gpu.handle()) == std::vector<std::string>{"stream"});
  fake_driver().reset();
}

Module Host::load(const std::string& source) const {
  const int capability = gpu.device().compute_capability();
  const Compilation compiled = Compiler{}.compile(
      Source::memory("test.cu", source),
      {.arch = arch_for_device(capability / 10, capability % 10), .line_info = on_cpu_driver()});
  for (const Diagnostic& diagnostic : compiled.diagnostics) UNSCOPED_INFO(to_string(diagnostic));
  REQUIRE(compiled);
  if (on_cpu_driver()) return {gpu, compiled.ptx.c_str()};
  const Assembly assembled = assemble(compiled.ptx, {.arch = fmt::format("sm_{}", capability)});
  REQUIRE(assembled);
  return {gpu, assembled.cubin.data()};
}

Module Host::load(const std::string& ptx, const Assembly& assembly) const {
  return on_cpu_driver() ? Module{gpu, ptx.c_str()} : Module{gpu, assembly.cubin};
}

}  // namespace cuglow::test
