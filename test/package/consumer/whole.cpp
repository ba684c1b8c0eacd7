#include <cuglow/cuglow.hpp>
#include <cuglow/external_image.hpp>
#include <cuglow/external_semaphore.hpp>

#if defined(GL_TEXTURE_2D) || defined(VK_VERSION_1_0) || defined(FMT_VERSION)
#error "the public headers must not bring GL, Vulkan or fmt along"
#endif

int main() {
  const auto gpu = cuglow::Context::primary();
  const cuglow::Stream stream{gpu};
  const cuglow::Presenter presenter{gpu};
  cuglow::LiveProgram program{gpu, cuglow::Source::memory("idle.cu", "__global__ void idle(int) {}")};
  return program.kernel<int>("idle").launch(stream, cuglow::cover(1), 0) ? 0 : 1;
}
