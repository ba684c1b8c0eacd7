#include <cuglow/live_program.hpp>

#include <cuglow/error.hpp>

#include "live/program.hpp"

namespace cuglow {
namespace {

using detail::Recipe;
using detail::VariableAccess;

void set_entry(detail::Builder& builder, std::map<std::string, std::string> CompileOptions::*table,
               const std::string& name, std::optional<std::string> value) {
  builder.amend([&](Recipe& recipe) {
    if (value) {
      (recipe.options.*table)[name] = std::move(*value);
    } else {
      (recipe.options.*table).erase(name);
    }
  });
  builder.request();
}

}  // namespace

LiveProgram::LiveProgram(const ContextRef& context, Source source, LiveOptions options)
    : program_(std::make_unique<detail::Program>(context, std::move(source), std::move(options))) {}

LiveProgram::LiveProgram(const ContextRef& context, const std::filesystem::path& file, LiveOptions options)
    : LiveProgram(context, Source::file(file), std::move(options)) {}

LiveProgram::LiveProgram(LiveProgram&&) noexcept = default;
LiveProgram& LiveProgram::operator=(LiveProgram&&) noexcept = default;
LiveProgram::~LiveProgram() = default;

detail::Program& LiveProgram::program() const {
  if (program_) return *program_;
  throw Error{ErrorCode::invalid_argument, "LiveProgram", "it has been moved from",
              "Use the one that it moved to"};
}

LiveFunction LiveProgram::function(std::string name, std::span<const ParameterType> signature, Need need) {
  auto binding = std::make_shared<detail::Binding>(program(), std::move(name), signature, need);
  program().bind(*binding);
  return LiveFunction{std::move(binding)};
}

std::optional<Reload> LiveProgram::poll() { return program().poll(); }

std::optional<Reload> LiveProgram::wait() { return program().wait(); }

void LiveProgram::warm_up() { program().builder().wait_until_warm(); }

const BuildInfo* LiveProgram::build() const noexcept {
  return program_ && program_->running() ? &program_->running()->info : nullptr;
}

std::shared_ptr<const void> LiveProgram::keep_build() const {
  return program().running() ? program().keep_running_build() : nullptr;
}

LiveGraph LiveProgram::follow(GraphRef graph, const StreamRef& stream) {
  return LiveGraph{program().follow(graph, stream)};
}

void LiveProgram::before_replay(const StreamRef& stream) { program().before_replay(stream); }

void LiveProgram::reload() { program().builder().request(); }

void LiveProgram::set_source(Source source) { program().set_source(std::move(source)); }

void LiveProgram::set_define(const std::string& name, std::optional<std::string> value) {
  set_entry(program().builder(), &CompileOptions::defines, name, std::move(value));
}

void LiveProgram::set_header(const std::string& name, std::optional<std::string> text) {
  set_entry(program().builder(), &CompileOptions::headers, name, std::move(text));
}

void LiveProgram::instantiate(const std::string& name) { program().instantiate(name); }

void LiveProgram::limit_registers(int count) {
  program().builder().amend([&](Recipe& recipe) { recipe.max_registers = count; });
  program().builder().request();
}

void LiveProgram::set_probes(Probes probes) { program().set_probes(probes); }

Profile LiveProgram::take_profile() { return program().take_profile(); }

void LiveProgram::map_costs(int width, int height) { program().map_costs(width, height); }

void LiveProgram::watch_thread(std::optional<std::array<unsigned, 3>> position) {
  program().watch_thread(position);
}

Watched LiveProgram::take_watched() { return program().take_watched(); }

void LiveProgram::rearm_nan_trap() { program().rearm_nan_trap(); }

DeviceSpan<std::byte> LiveProgram::span_of(const StreamRef& stream, std::string_view name,
                                           ParameterType element, bool is_writable) {
  return program().variable(
      stream, name, {is_writable ? VariableAccess::Kind::expose : VariableAccess::Kind::inspect, element});
}

bool LiveProgram::write_bytes(const StreamRef& stream, std::string_view name,
                              std::span<const std::byte> value, ParameterType::Kind kind) {
  return program().write(stream, name, kind, value);
}

void LiveProgram::read_bytes(const StreamRef& stream, std::string_view name, std::span<std::byte> value,
                             ParameterType::Kind kind) {
  program().read(stream, name, kind, value);
}

void LiveProgram::reset(const StreamRef& stream, std::string_view name) { program().reset(stream, name); }

void LiveProgram::reset_all(const StreamRef& stream) { program().reset_all(stream); }

void LiveProgram::need_variable(std::string_view name, Need need) { program().need_variable(name, need); }

void LiveProgram::release_variable(std::string_view name) { program().release_variable(name); }

void LiveProgram::allow_layout_change(std::string_view name) { program().allow_layout_change(name); }

void LiveProgram::checkpoint_bytes(const StreamRef& stream, std::string_view name,
                                   DeviceSpan<std::byte> memory) {
  program().checkpoint(stream, name, memory);
}

void LiveProgram::keep_written_bytes(const StreamRef& stream, std::string_view name,
                                     DeviceSpan<const std::byte> memory, DeviceSpan<const std::byte> part) {
  program().keep_written(stream, name, memory, part.address() - memory.address(), part.size());
}

void LiveProgram::drop_checkpoint(std::string_view name) { program().drop_checkpoint(name); }

void LiveProgram::place(std::string_view name, DeviceSpan<std::byte> memory) {
  program().place(name, memory);
}

void LiveProgram::declare_range(std::string_view name, CUdeviceptr address, std::size_t bytes,
                                std::size_t element_bytes) {
  if (detail::LaunchRules* const rules = program().rules())
    rules->declare(name, {address, bytes}, element_bytes);
}

std::size_t LiveProgram::scan_pointers(const StreamRef& stream, std::string_view name, CUdeviceptr address,
                                       std::size_t bytes, std::size_t element_bytes) {
  return program().scan_pointers(stream, name, {address, bytes}, element_bytes);
}

void LiveProgram::withdraw_range(std::string_view name) {
  if (detail::LaunchRules* const rules = program().rules()) rules->withdraw(name);
}

void LiveProgram::forget(const StreamRef& stream) { program().order().forget(stream); }

}  // namespace cuglow
