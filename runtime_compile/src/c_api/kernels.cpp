#include <cuglow/error.hpp>

#include "program.hpp"
#include "sized_structs.hpp"

using namespace cuglow;
using namespace cuglow::c_api;

struct cuglow_kernel {
  LiveFunction object;
};

CUGLOW_SAME_VALUE(CUGLOW_AGGREGATE, ParameterType::Kind::aggregate);
CUGLOW_SAME_VALUE(CUGLOW_OPTIONAL, Need::optional);
static_assert(CUGLOW_UNKNOWN_EXTENT == unknown_extent);

cuglow_status cuglow_program_kernel(cuglow_program* program, const char* name,
                                    const cuglow_parameter* parameters, size_t count, cuglow_need need,
                                    cuglow_kernel** kernel) {
  return create(kernel, [&] {
    std::vector<ParameterType> signature;
    for (const cuglow_parameter& each : list(parameters, count, "parameters")) {
      signature.push_back(
          {same_value(each.kind, ParameterType::Kind::aggregate, "a parameter's kind"), each.size});
    }
    return new cuglow_kernel{CUGLOW_GIVEN(program)->object.function(
        CUGLOW_GIVEN(name), signature, same_value(need, Need::optional, "need"))};
  });
}

bool cuglow_kernel_ready(const cuglow_kernel* kernel) { return kernel && kernel->object.ready(); }

cuglow_status cuglow_kernel_attribute(const cuglow_kernel* kernel, int which, int* value) {
  return guarded([&] {
    const Function* const function = CUGLOW_GIVEN(kernel)->object.current();
    if (!function) {
      throw Error{ErrorCode::not_found, "cuglow_kernel_attribute", "the kernel is not ready",
                  "Poll the program to learn why"};
    }
    *CUGLOW_GIVEN(value) = function->attribute(static_cast<CUfunction_attribute>(which));
  });
}

cuglow_status cuglow_kernel_set_attribute(const cuglow_kernel* kernel, int which, int value) {
  return guarded(
      [&] { CUGLOW_GIVEN(kernel)->object.set_attribute(static_cast<CUfunction_attribute>(which), value); });
}

void cuglow_kernel_destroy(cuglow_kernel* kernel) { delete kernel; }

cuglow_status cuglow_cover_sized(int64_t width, int64_t height, int64_t depth, cuglow_launch_shape* shape,
                                 size_t shape_size) {
  return guarded([&] {
    const LaunchShape fit = depth != 1    ? cover(width, height, depth)
                            : height != 1 ? cover(width, height)
                                          : cover(width);
    write_sized(CUGLOW_GIVEN(shape), shape_size,
                {{fit.grid.x, fit.grid.y, fit.grid.z}, {fit.block.x, fit.block.y, fit.block.z}, 0});
  });
}

cuglow_status cuglow_launch_sized(const cuglow_kernel* kernel, const cuglow_stream* stream,
                                  const cuglow_launch_shape* shape, size_t shape_size,
                                  const void* const* values, const size_t* extents, size_t count,
                                  bool* launched) {
  return guarded([&] {
    const auto [grid, block, shared_bytes] = read_sized(CUGLOW_GIVEN(shape), shape_size);
    const Arguments arguments{list(values, count, "values"), {extents, extents ? count : 0}};
    for (const void* value : arguments.values) non_null(value, "the address of an argument");
    const bool was_ready = CUGLOW_GIVEN(kernel)->object.launch(
        CUGLOW_GIVEN(stream)->view,
        {{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, shared_bytes}, arguments);
    if (launched) *launched = was_ready;
  });
}
