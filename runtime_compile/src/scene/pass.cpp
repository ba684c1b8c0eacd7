#include "scene/pass.hpp"

#include <fmt/core.h>
#include <cuglow/error.hpp>
#include <cuglow/ptx/demangle.hpp>

#include <cmath>

#include "scene/refusal.hpp"

namespace cuglow::detail::scene {
namespace {

constexpr double newest_share = 0.1;
constexpr int warp_size = 32;

LiveFunction kernel_of(LiveProgram& program, const PassDeclaration& pass) {
  if (pass.is_plain)
    return program.function(pass.name, signature_of<Rgba8*, int, int, float>, Need::optional);
  return program.function(pass.name, signature_of<int, int, int>, Need::optional);
}

}  // namespace

Pass::Pass(LiveProgram& program, const ContextRef& gpu, PassDeclaration declaration, const Pass* before,
           bool same_source)
    : declaration_(std::move(declaration)),
      function_(kernel_of(program, declaration_)),
      optimization_(program.build()->optimization),
      start_(gpu, Event::Timing::on),
      stop_(gpu, Event::Timing::on) {
  if (before) {
    is_new = before->is_new;
    const bool comparable = !same_source && before->optimization_ == Optimization::full;
    earlier_cost_ = comparable ? before->cost_ : before->earlier_cost_;
  }
  try {
    measure(*program.build(), gpu.device());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_argument) throw;
    throw Refusal{fmt::format("pass '{}' asks for {} bytes of shared memory, which is more than this {} has",
                              declaration_.name, declaration_.record.shared_bytes, device_noun())};
  }
}

void Pass::measure(const BuildInfo& build, Device device) {
  const Function* const function = function_.current();
  if (!function) {
    throw Refusal{fmt::format("kernel '{}' is overloaded; keep one", declaration_.name)};
  }
  const LaunchShape launch = shape({1, 1});
  if (launch.shared_bytes > 0) {
    function->set_attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                            declaration_.record.shared_bytes);
  }
  for (const FunctionResources& resources : build.resources) {
    if (!resources.is_kernel || ptx::without_signature(ptx::demangle(resources.name)) != declaration_.name)
      continue;
    cost_.registers = resources.registers;
    cost_.spill_bytes = resources.spill_store_bytes;
  }
  const double warps = std::ceil(launch.block.x * launch.block.y * launch.block.z / double{warp_size});
  cost_.occupancy = function->resident_blocks(launch) * warps * warp_size /
                    device.attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
}

void Pass::describe(ScenePass& description) const {
  description.name = declaration_.name;
  description.is_setup = declaration_.record.is_setup;
  description.repeats = declaration_.record.repeats;
  description.cost = cost_;
  description.earlier_cost = earlier_cost_;
  description.latest_milliseconds = latest_milliseconds_;
}

LaunchShape Pass::shape(Size over) const {
  const layout::Pass& record = declaration_.record;
  const Dim3 block{static_cast<unsigned>(record.block[0]), static_cast<unsigned>(record.block[1]),
                   static_cast<unsigned>(record.block[2])};
  return cover(over.width, over.height, record.threads[2], block)
      .with_shared(static_cast<unsigned>(record.shared_bytes));
}

void Pass::launch(const StreamRef& stream, Size over, int repetition, DeviceSpan<Rgba8> pixels,
                  float time) const {
  try {
    if (declaration_.is_plain) {
      function_.launch(stream, shape(over),
                       PackedArguments{Argument<Rgba8*>{pixels}, over.width, over.height, time});
    } else {
      function_.launch(stream, shape(over), PackedArguments{over.width, over.height, repetition});
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_argument) throw;
    throw Refusal{fmt::format("pass '{}' cannot be launched: {}", declaration_.name, error.cause())};
  }
}

void Pass::start_timing(const StreamRef& stream) {
  collect_timing();
  if (timing_ == Timing::in_flight) return;
  start_.record(stream);
  timing_ = Timing::started;
}

void Pass::stop_timing(const StreamRef& stream) {
  if (timing_ != Timing::started) return;
  stop_.record(stream);
  timing_ = Timing::in_flight;
}

void Pass::collect_timing() {
  if (timing_ != Timing::in_flight || !stop_.done()) return;
  const double taken = stop_.since(start_).count();
  cost_.milliseconds = cost_.milliseconds == 0 ? taken : std::lerp(cost_.milliseconds, taken, newest_share);
  latest_milliseconds_ = taken;
  timing_ = Timing::idle;
}

}  // namespace cuglow::detail::scene
