#include <cuglow/c/compiler.h>

#include <algorithm>
#include <span>

#include "calling.hpp"
#include "support/files.hpp"

using namespace cuglow;
using namespace cuglow::test;

namespace {

struct CCompiler {
  Owner<cuglow_compiler> compiler = make(cuglow_compiler_destroy, cuglow_compiler_create, nullptr);
  cuglow_compile_options options{};

  [[nodiscard]] Owner<const cuglow_compilation> compile(const char* name, const char* text) const {
    return make(cuglow_compilation_destroy, cuglow_compile, compiler.get(), name, text, &options);
  }
};

void require_success(const cuglow_report& report) {
  INFO(report.text);
  REQUIRE(report.succeeded);
}

/// The element whose `field` is that text.
template <class Element>
Element named(const Element* first, std::size_t count, const char* Element::*field, const std::string& text) {
  const Element* const found =
      std::find_if(first, first + count, [&](const Element& each) { return each.*field == text; });
  INFO(text);
  REQUIRE(found != first + count);
  return *found;
}

constexpr const char* particles_for_c = R"(
  struct Wind { float speed; int gusts[3]; };
  __constant__ Wind wind;
  namespace fx {
  __device__ unsigned steps;
  template <class T>
  __global__ void __launch_bounds__(128) blow(T* positions, Wind extra, float time) {
    __shared__ T tile[128];
    tile[threadIdx.x] = positions[threadIdx.x];
    __syncthreads();
    positions[threadIdx.x] = tile[127 - threadIdx.x] + (wind.speed + extra.speed) * time;
    if (++steps == 9) printf("nine");
  }
  })";
constexpr const char* blow_instance[] = {"fx::blow<double>", nullptr};

}  // namespace

TEST_CASE_METHOD(CCompiler, "C compiles and assembles with no driver, and reads the symbols") {
  // A driver that the process has loaded by itself is asked for its version, and nothing else.
  const auto driver_calls = [] { return fake_driver().calls() - fake_driver().calls("cuDriverGetVersion"); };
  const int calls_before = on_fake_driver() ? driver_calls() : 0;
  options.name_expressions = blow_instance;
  const auto compiled = compile("wind.cu", particles_for_c);
  require_success(compiled->report);
  CHECK(compile("wind.cu", particles_for_c)->report.from_cache);
  compiler.reset();
  const std::string symbol =
      named(compiled->names, compiled->name_count, &cuglow_lowered_name::expression, "fx::blow<double>")
          .symbol;

  const auto symbols = make(cuglow_symbols_destroy, cuglow_read_symbols, compiled->ptx);
  CHECK(std::string{symbols->target} == "sm_75");
  REQUIRE(symbols->kernel_count == 1);
  const cuglow_kernel_symbol& kernel = symbols->kernels[0];
  CHECK(kernel.symbol == symbol);
  CHECK(std::string{kernel.name} == "fx::blow<double>(double*, Wind, float)");
  CHECK(kernel.max_threads == 128);
  std::vector<std::pair<int, std::size_t>> parameters;
  for (const cuglow_parameter& each : std::span{kernel.parameters, kernel.parameter_count})
    parameters.emplace_back(each.kind, each.size);
  CHECK(parameters ==
        decltype(parameters){{CUGLOW_INTEGER, 8}, {CUGLOW_AGGREGATE, 16}, {CUGLOW_FLOATING, 4}});
  CHECK(symbols->variable_count == 2);
  const auto wind = named(symbols->variables, symbols->variable_count, &cuglow_variable_symbol::name, "wind");
  CHECK((wind.constant && wind.size == 16 && wind.alignment == 4));
  CHECK_FALSE(named(symbols->variables, symbols->variable_count, &cuglow_variable_symbol::name, "fx::steps")
                  .constant);

  cuglow_assemble_options for_hopper{};
  for_hopper.arch = "sm_90";
  const auto assembled = make(cuglow_assembly_destroy, cuglow_assemble, compiled->ptx, &for_hopper);
  require_success(assembled->report);
  CHECK(std::string_view{static_cast<const char*>(assembled->cubin), assembled->cubin_bytes}.starts_with(
      "\177ELF"));
  const auto resources =
      named(assembled->functions, assembled->function_count, &cuglow_function_resources::symbol, symbol);
  CHECK(resources.kernel);
  CHECK(resources.registers > 0);
  CHECK(resources.shared_bytes == 128 * sizeof(double));
  if (on_fake_driver()) CHECK(driver_calls() == calls_before);
}

TEST_CASE_METHOD(CCompiler, "C reflects types with no program") {
  options.name_expressions = blow_instance;
  const auto types =
      make(cuglow_reflection_destroy, cuglow_reflect, compiler.get(), "wind.cu", particles_for_c, &options);
  require_success(types->report);
  REQUIRE(types->kernel_count == 1);
  REQUIRE(types->kernels[0].parameter_count == 3);
  const cuglow_member& positions = types->kernels[0].parameters[0];
  CHECK(std::string{positions.name} == "positions");
  CHECK(positions.type->kind == CUGLOW_TYPE_POINTER);
  CHECK(positions.type->element->size == 8);
  const cuglow_type& wind =
      *named(types->variables, types->variable_count, &cuglow_member::name, "wind").type;
  const cuglow_member gusts = named(wind.members, wind.member_count, &cuglow_member::name, "gusts");
  CHECK((gusts.offset == 4 && gusts.type->count == 3));

  const auto broken = make(cuglow_reflection_destroy, cuglow_reflect, compiler.get(), "bad.cu",
                           "__global__ void f() { oops; }", nullptr);
  CHECK_FALSE(broken->report.succeeded);
  CHECK(broken->kernel_count == 0);
  CHECK_CONTAINS(broken->report.text, "oops");
}

TEST_CASE_METHOD(CCompiler, "in C, what is wrong with a source or with PTX is a diagnostic") {
  const Folder folder;
  const std::string header =
      folder.write("tint.cuh", "\xEF\xBB\xBF// One\r\n__device__ int tint = oops;\r\n");
  const std::string main_file =
      folder.write("main.cu", "#include \"tint.cuh\"\r\n__global__ void f() {}\r\n");
  const auto compiled = compile(main_file.c_str(), nullptr);
  CHECK_FALSE(compiled->report.succeeded);
  CHECK(std::string{compiled->ptx}.empty());
  const auto error = named(compiled->report.diagnostics, compiled->report.diagnostic_count,
                           &cuglow_diagnostic::file, header);
  CHECK((error.severity == CUGLOW_ERROR && error.line == 2));
  CHECK_CONTAINS(compiled->report.text, "__device__ int tint = oops;\n");
  CHECK(named(compiled->inputs, compiled->input_count, &cuglow_input::path, header).found);

  const std::string absent = folder / "absent.cu";
  const auto missing = compile(absent.c_str(), nullptr);
  CHECK_FALSE(missing->report.succeeded);
  CHECK_FALSE(named(missing->inputs, missing->input_count, &cuglow_input::path, absent).found);

  cuglow_assemble_options with_name{};
  with_name.name = "mine.ptx";
  const char* const bad_ptx =
      ".version 8.0\n.target sm_75\n.address_size 64\n.entry f() {\n nonsense.u32 %r1;\n}\n";
  const auto assembled = make(cuglow_assembly_destroy, cuglow_assemble, bad_ptx, &with_name);
  CHECK((!assembled->report.succeeded && assembled->cubin_bytes == 0));
  CHECK_CONTAINS(assembled->report.text, "mine.ptx:5");
  const cuglow_symbols* symbols = nullptr;
  CHECK(cuglow_read_symbols(".version 8.0\n.target sm_75\n.entry f(", &symbols) == CUGLOW_INVALID_ARGUMENT);
  CHECK_CONTAINS(cuglow_last_error(), "not valid PTX at 3:");
}

TEST_CASE_METHOD(CCompiler, "C links sources and headers from memory, each with its own flags") {
  const char* const headers[] = {"gain.cuh", "__device__ int gain();", nullptr};
  const char* const defines[] = {"GAIN", "12345", nullptr};
  const cuglow_file_flags flags{nullptr, defines, nullptr, "c++20"};
  const cuglow_linked_file other{
      "gain.cu", "consteval __device__ int made() { return GAIN; }\n__device__ int gain() { return made(); }",
      &flags};
  options.headers = headers;
  options.link = &other;
  options.link_count = 1;
  options.arch = "sm_80";
  const auto compiled = compile(
      "main.cu", "#include <gain.cuh>\n#ifndef GAIN\n__global__ void f(int* out) { *out = gain(); }\n#endif");
  require_success(compiled->report);
  CHECK_CONTAINS(compiled->ptx, "12345");
  CHECK_CONTAINS(compiled->ptx, ".entry _Z1fPi");
  CHECK_CONTAINS(compiled->ptx, ".target sm_80");
}

TEST_CASE_METHOD(CCompiler, "C cancels a build, limits its time, and refuses bad arguments") {
  const auto cancellation = make(cuglow_cancellation_destroy, cuglow_cancellation_create);
  cuglow_cancel(cancellation.get());
  options.cancellation = cancellation.get();
  const auto cancelled = compile("never.cu", "__global__ void never() {}");
  CHECK((cancelled->report.cancelled && !cancelled->report.succeeded));

  options = {};
  cuglow_worker_options limits{};
  limits.time_limit_ms = 1;
  OK(cuglow_set_worker_options(&limits));
  const auto late =
      compile("late.cu", "#include <cuda_fp16.h>\n__global__ void late(__half* h) { *h = hsin(*h); }");
  limits.time_limit_ms = 120'000;
  OK(cuglow_set_worker_options(&limits));
  CHECK_FALSE(late->report.succeeded);
  CHECK_CONTAINS(late->report.text, "CUGLOW_COMPILE_SECONDS");
  limits.time_limit_ms = -1;
  CHECK(cuglow_set_worker_options(&limits) == CUGLOW_INVALID_ARGUMENT);

  const cuglow_compilation* result = late.get();
  CHECK(cuglow_compile(nullptr, "a.cu", "", nullptr, &result) == CUGLOW_INVALID_ARGUMENT);
  CHECK(result == nullptr);
  CHECK(cuglow_compile(compiler.get(), nullptr, "", nullptr, &result) == CUGLOW_INVALID_ARGUMENT);
  CHECK(cuglow_compile_sized(compiler.get(), "a.cu", "", &options, 8, &result) == CUGLOW_INVALID_ARGUMENT);
  options.link_count = 1;
  CHECK(cuglow_compile(compiler.get(), "a.cu", "", &options, &result) == CUGLOW_INVALID_ARGUMENT);
  CHECK_CONTAINS(cuglow_last_error(), "link is null");
  cuglow_compilation_destroy(nullptr);

  const cuglow_toolkit* toolkit = nullptr;
  OK(cuglow_find_toolkit(&toolkit));
  CHECK(toolkit->major == compiler_info().major);
  CHECK(std::vector(toolkit->archs, toolkit->archs + toolkit->arch_count) == compiler_info().archs);
}

TEST_CASE_METHOD(CHost, "the symbols of a live program are enough to get its kernels in C", "[cpu]") {
  const Folder folder;
  const std::string file = folder.write("fill.cu",
                                        "__global__ void fill(float* out, float value) { *out = value; }\n"
                                        "template <int n> __global__ void fill(int* out) { *out = n; }\n"
                                        "template __global__ void fill<3>(int*);");
  const auto program =
      make(cuglow_program_destroy, cuglow_program_create, context.get(), file.c_str(), nullptr, nullptr);
  CHECK(make(cuglow_build_details_destroy, cuglow_program_details, program.get()) == nullptr);
  const cuglow_news* news = nullptr;
  OK(cuglow_program_wait(program.get(), &news));
  const cuglow_build* build = nullptr;
  OK(cuglow_program_build(program.get(), &build));
  REQUIRE(build);

  const auto symbols = make(cuglow_symbols_destroy, cuglow_read_symbols, build->ptx);
  const auto details = make(cuglow_build_details_destroy, cuglow_program_details, program.get());
  CHECK(named(details->inputs, details->input_count, &cuglow_input::path, file).found);
  CHECK(details->function_count == (on_cpu_driver() ? 0 : 2));
  REQUIRE(symbols->kernel_count == 2);
  for (const cuglow_kernel_symbol& each : std::span{symbols->kernels, symbols->kernel_count}) {
    const auto kernel = make(cuglow_kernel_destroy, cuglow_program_kernel, program.get(), each.name,
                             each.parameters, each.parameter_count, CUGLOW_REQUIRED);
    CHECK(cuglow_kernel_ready(kernel.get()));
    CHECK(named(build->kernels, build->kernel_count, &cuglow_signature::name, each.declaration)
              .parameter_count == each.parameter_count);
  }

  const auto compiler = make(cuglow_compiler_destroy, cuglow_compiler_create, context.get());
  const auto compiled =
      make(cuglow_compilation_destroy, cuglow_compile, compiler.get(), file.c_str(), nullptr, nullptr);
  CHECK_CONTAINS(compiled->ptx, std::string{".target "} + symbols->target);
}
