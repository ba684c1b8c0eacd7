#include <cuglow/c/external.h>
#include <cuglow/memory.hpp>

#include <cstring>

#include "../../../runtime_compile/src/pictures/jobs.hpp"
#include "calling.hpp"
#include "support/exported_file.hpp"

using namespace cuglow;
using namespace cuglow::test;

TEST_CASE_METHOD(CHost, "C finds a context by its UUID") {
  std::array<std::uint8_t, 16> uuid{};
  OK(cuglow_context_uuid(context.get(), uuid.data()));
  CHECK(uuid == host.gpu.device().uuid());
  const auto found = make(cuglow_context_destroy, cuglow_context_for_uuid, uuid.data());
  CHECK(Context::borrow(static_cast<CUcontext>(cuglow_context_handle(found.get()))).device() ==
        host.gpu.device());
  ++uuid[3];
  cuglow_context* none = found.get();
  CHECK(cuglow_context_for_uuid(uuid.data(), &none) == CUGLOW_NO_DEVICE);
  CHECK(none == nullptr);
}

TEST_CASE_METHOD(CHost, "an import that fails in C has closed its descriptor", "[cpu]") {
  ExportedFile file{0};
  cuglow_external_memory* memory = nullptr;
  cuglow_semaphore* semaphore = nullptr;
  CHECK(cuglow_external_memory_import(nullptr, file.export_again(), 64, false, &memory) ==
        CUGLOW_INVALID_ARGUMENT);
  CHECK_FALSE(file.last_export_is_open());
  CHECK(cuglow_external_memory_import(context.get(), file.export_again(), 64, false, nullptr) ==
        CUGLOW_INVALID_ARGUMENT);
  CHECK_FALSE(file.last_export_is_open());
  CHECK(cuglow_semaphore_import(context.get(), file.export_again(), CUGLOW_SEMAPHORE_TIMELINE, &semaphore) !=
        CUGLOW_OK);
  CHECK_CONTAINS(cuglow_last_error(),
                 on_cpu_driver() ? "shares no memory or semaphores with Vulkan" : "binary or timeline");
  CHECK_FALSE(file.last_export_is_open());
}

TEST_CASE_METHOD(CHost, "C passes a Vulkan buffer back and forth") {
  NEEDS_FAKE_DRIVER();
  ExportedFile bytes{4096}, turns, done;
  auto memory = make(cuglow_external_memory_destroy, cuglow_external_memory_import, context.get(),
                     bytes.export_again(), 4096U, false);
  const auto buffer =
      make(cuglow_external_buffer_destroy, cuglow_external_buffer_create, memory.get(), 8U, 512U);
  memory.reset();
  const auto timeline = make(cuglow_semaphore_destroy, cuglow_semaphore_import, context.get(),
                             turns.export_again(), CUGLOW_SEMAPHORE_TIMELINE);
  const auto binary = make(cuglow_semaphore_destroy, cuglow_semaphore_import, context.get(),
                           done.export_again(), CUGLOW_SEMAPHORE_BINARY);
  const std::uint64_t address = cuglow_external_buffer_address(buffer.get());

  bytes.write(41, 512);
  turns.write(5);
  std::uint64_t value = 0;
  OK(cuglow_semaphore_wait(timeline.get(), stream.get(), 5));
  OK(cuglow_download(stream.get(), &value, address, sizeof value));
  ++value;
  OK(cuglow_upload(stream.get(), address, &value, sizeof value));
  OK(cuglow_semaphore_signal(timeline.get(), stream.get(), 6));
  OK(cuglow_semaphore_signal(binary.get(), stream.get(), 0));
  CHECK(bytes.read(512) == 42);
  CHECK(turns.read() == 6);
  CHECK(done.read() == 1);
  CHECK(cuglow_semaphore_wait(binary.get(), stream.get(), 1) == CUGLOW_INVALID_ARGUMENT);
  CHECK_CONTAINS(cuglow_last_error(), "the semaphore is binary");
  OK(cuglow_semaphore_wait(binary.get(), stream.get(), 0));
  CHECK(done.read() == 0);
  OK(cuglow_stream_synchronize(stream.get()));
}

TEST_CASE_METHOD(CHost, "C copies, samples and presents into Vulkan images") {
  NEEDS_FAKE_DRIVER();
  ExportedFile bytes{4096};
  const auto memory = make(cuglow_external_memory_destroy, cuglow_external_memory_import, context.get(),
                           bytes.export_again(), 4096U, false);
  const auto bgra_image = [&](std::uint32_t depth, std::uint32_t layers) {
    cuglow_external_image_info info{};
    info.format = 44;
    info.width = 2;
    info.height = 1;
    info.depth = depth;
    info.layers = layers;
    info.volume = depth > 0;
    return make(cuglow_external_image_destroy, cuglow_external_image_create, memory.get(), &info, 1024U);
  };
  const DeviceBuffer<unsigned> row{host.gpu, 2};
  const auto presenter =
      make(cuglow_presenter_destroy, cuglow_presenter_create, context.get(), CUGLOW_SHARED);
  const cuglow_pixels pixels{CUGLOW_RGBA8, row.address(), 2, 1, 0};
  for (const auto& deep : {bgra_image(3, 0), bgra_image(0, 3)}) {
    cuglow_image_copy rows{row.address(), 0, 2, 1, 0, 0, 0, 0};
    for (const unsigned z : {2U, 1U}) {
      upload(host.stream, row, std::array{z, z + 10});
      rows.z = static_cast<int>(z);
      OK(cuglow_copy_to_external(stream.get(), deep.get(), &rows));
    }
    rows.z = 2;
    OK(cuglow_copy_from_external(stream.get(), deep.get(), &rows));
    CHECK(to_vector(host.stream, row) == std::vector{2U, 12U});
    CHECK(cuglow_present_external(presenter.get(), stream.get(), deep.get(), &pixels, nullptr) ==
          CUGLOW_UNSUPPORTED_FORMAT);
  }

  const auto flat = bgra_image(0, 0);
  std::uint64_t surface = 0, texture = 0;
  OK(cuglow_external_surface(flat.get(), 0, &surface));
  OK(cuglow_external_texture(flat.get(), nullptr, &texture));
  CHECK(texture != 0);
  const cuglow_sampling repeating{CUGLOW_REPEAT, false, false, false, false};
  CHECK(cuglow_external_texture(flat.get(), &repeating, &texture) == CUGLOW_INVALID_ARGUMENT);

  OK(cuglow_present_external(presenter.get(), stream.get(), flat.get(), &pixels, nullptr));
  pictures::PresentJob job{};
  std::memcpy(&job, fake_driver().launches().back().arguments.at(0).data(), sizeof job);
  CHECK(job.source.address == row.address());
  CHECK(job.surface == surface);
  CHECK(job.blue_first);
  CHECK_FALSE(job.flip);
  OK(cuglow_stream_synchronize(stream.get()));
}
