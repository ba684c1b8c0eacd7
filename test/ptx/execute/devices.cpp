#include "ptx/execute/devices.hpp"

#include <fmt/core.h>
#include <cuglow/assembler.hpp>
#include <cuglow/compiler.hpp>
#include <cuglow/memory.hpp>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/files.hpp"

namespace cuglow::test {
namespace {

std::string digest_of(const Cells& cells) {
  return fmt::format("{:016x}",
                     ContentHash::of({reinterpret_cast<const char*>(cells.data()), cells.size() * 8}).low);
}

std::vector<std::byte> cubin_of(const std::string& ptx) {
  Assembly assembly = assemble(ptx, {.arch = fmt::format("sm_{}", Device::at(0).compute_capability())});
  INFO((assembly.diagnostics.empty() ? "" : to_string(assembly.diagnostics.front())));
  REQUIRE(assembly);
  return std::move(assembly.cubin);
}

}  // namespace

std::string OnCpu::fault_of(const Job& job) {
  output_.assign(job.outputs, 0);
  const auto address_of = [](const Cells* cells) {
    return reinterpret_cast<std::uint64_t>(cells ? cells->data() : nullptr);
  };
  const std::array pointers{address_of(job.input), address_of(&output_)};
  resources.allocations = {{pointers[1], 8 * job.outputs}};
  if (job.input) resources.allocations[pointers[0]] = 8 * job.input->size();

  ptx::execute::Launch launch = settings;
  launch.kernel = program.find_kernel(job.kernel);
  launch.grid[0] = job.blocks;
  launch.block = job.block;
  launch.dynamic_shared_bytes = job.shared_bytes;
  launch.parameters = std::as_bytes(std::span{pointers});
  launch.is_cooperative = job.is_cooperative;
  launch.print = [this](std::string_view text) { printed += text; };
  const auto fault = machine_.run(program, launch, resources, stop.get_token());
  return fault ? fmt::format("{}:{}: {}", fault->place.file, fault->place.line, fault->message) : "";
}

Cells OnCpu::run(const Job& job) {
  const std::string fault = fault_of(job);
  if (!fault.empty()) FAIL(job.kernel << ": " << fault);
  return output_;
}

OnGpu::OnGpu(const std::string& ptx) : module_(context, cubin_of(ptx)) {}

Cells OnGpu::run(const Job& job) const {
  const ContextScope scope{context};
  const Stream stream{context};
  const DeviceBuffer<std::uint64_t> input{context, job.input ? job.input->size() : 1},
      output{context, job.outputs};
  if (job.input) upload(stream, input, *job.input);
  fill_bytes(stream, output, 0);
  std::array pointers{input.address(), output.address()};
  const std::array<const void*, 2> values{&pointers[0], &pointers[1]};
  CUlaunchAttribute cooperative{};
  cooperative.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
  cooperative.value.cooperative = job.is_cooperative ? 1 : 0;
  module_.function(job.kernel)
      .launch(stream, {{job.blocks}, {job.block[0], job.block[1], job.block[2]}, job.shared_bytes}, {values},
              {&cooperative, 1});
  return to_vector(stream, output);
}

Recording::Recording(std::string name) : name_(std::move(name)) {
  std::istringstream lines{read_file(data("execute") / name_)};
  for (std::string digest, key; lines >> digest && std::getline(lines >> std::ws, key);)
    digests_[key] = digest;
}

Recording::~Recording() {
  const char* const folder = std::getenv("CUGLOW_RECORD");
  if (folder && !added_.empty()) std::ofstream{std::filesystem::path{folder} / name_} << added_;
}

bool Recording::has_digest_of(const std::string& key, const Cells& results) const {
  return digests_.contains(key) && digests_.at(key) == digest_of(results);
}

void Recording::add(const std::string& key, const Cells& results_of_gpu) {
  if (added_.empty()) added_ = fmt::format("# Recorded on an {}.\n", Device::at(0).name());
  added_ += fmt::format("{} {}\n", digest_of(results_of_gpu), key);
}

std::string ptx_of(const std::string& source, bool as_draft) {
  const Compilation compiled =
      Compiler{}.compile(Source::memory("/k.cu", source), {.arch = "sm_80", .line_info = true},
                         as_draft ? Optimization::draft : Optimization::full);
  INFO((compiled.diagnostics.empty() ? "" : to_string(compiled.diagnostics.front())));
  REQUIRE(compiled);
  return compiled.ptx;
}

}  // namespace cuglow::test
