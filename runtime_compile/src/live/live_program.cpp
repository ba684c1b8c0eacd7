#include <cuglow/live_program.hpp>

#include <fmt/format.h>
#include <cuglow/error.hpp>

#include "live/program.hpp"

namespace cuglow {
namespace {

using detail::LoadedVariable;
using detail::Recipe;

const LoadedVariable& variable_named(const detail::Build* build, std::string_view name) {
  if (!build) {
    throw Error{ErrorCode::not_found, "LiveProgram",
                fmt::format("there is no variable '{}', as nothing has built yet", name),
                "Wait until poll() reports a swap"};
  }
  if (const auto found = build->variables.find(name); found != build->variables.end()) return found->second;
  std::vector<std::string_view> known;
  for (const auto& entry : build->variables) known.emplace_back(entry.first);
  throw Error{ErrorCode::not_found, "LiveProgram",
              fmt::format("the running build has no variable '{}', only [{}]", name, fmt::join(known, ", ")),
              "Declare it __device__ or __constant__ at namespace scope"};
}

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

const BuildInfo* LiveProgram::build() const noexcept {
  return program_ && program_->running() ? &program_->running()->info : nullptr;
}

std::shared_ptr<const void> LiveProgram::keep_build() const {
  return program().running() ? program().running()->keepers : nullptr;
}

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

DeviceSpan<std::byte> LiveProgram::variable_bytes(const StreamRef& stream, std::string_view name,
                                                  ParameterType type, Fit fit) {
  const LoadedVariable& variable = variable_named(program().started(), name);
  const DeviceSpan<std::byte> memory = variable.memory;
  const std::size_t size = type.size;
  if (fit == Fit::whole ? memory.size() != size : memory.size() % size != 0) {
    throw Error{ErrorCode::size_mismatch, "LiveProgram",
                fmt::format("'{}' has {} bytes, and the host's type {}", name, memory.size(), size),
                "Use the type that the source declares"};
  }
  const bool is_float = variable.ptx_type.starts_with('f'),
             is_integer = variable.ptx_type.find_first_of("su") == 0;
  if (size == memory.size() &&
      (type.kind == ParameterType::Kind::floating ? is_integer
                                                  : type.kind == ParameterType::Kind::integer && is_float)) {
    throw Error{
        ErrorCode::signature_mismatch, "LiveProgram",
        fmt::format("'{}' is {}, and the host's type is not", name, is_float ? "a float" : "an integer"),
        "Use the type that the source declares"};
  }
  program().order().use(stream);
  return memory;
}

void LiveProgram::reset(const StreamRef& stream, std::string_view name) {
  const LoadedVariable& variable = variable_named(program().started(), name);
  program().order().use(stream);
  variable.reset(stream);
}

void LiveProgram::reset_all(const StreamRef& stream) {
  if (const detail::Build* const build = program().started()) {
    for (const auto& entry : build->variables) reset(stream, entry.first);
  }
}

void LiveProgram::place(std::string_view name, DeviceSpan<std::byte> memory) {
  program().place(name, memory);
}

void LiveProgram::declare_range(std::string_view name, CUdeviceptr address, std::size_t bytes,
                                std::size_t element_bytes) {
  if (detail::LaunchRules* const rules = program().rules())
    rules->declare(name, {address, bytes}, element_bytes);
}

void LiveProgram::withdraw_range(std::string_view name) {
  if (detail::LaunchRules* const rules = program().rules()) rules->withdraw(name);
}

void LiveProgram::forget(const StreamRef& stream) { program().order().forget(stream); }

}  // namespace cuglow
