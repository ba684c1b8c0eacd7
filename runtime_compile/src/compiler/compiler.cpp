#include <cuglow/compiler.hpp>

#include "program_compiler.hpp"

namespace cuglow {

using compiler::Effort;
using compiler::Tier;

class Compiler::State : public compiler::ProgramCompiler {
  using ProgramCompiler::ProgramCompiler;
};

Compiler::Compiler() : state_(std::make_shared<State>()) {}
Compiler::Compiler(const Device& device) : state_(std::make_shared<State>(arch_for_device(device))) {}
Compiler::Compiler(Compiler&&) noexcept = default;
Compiler& Compiler::operator=(Compiler&&) noexcept = default;
Compiler::~Compiler() = default;

Compilation Compiler::compile(const Source& source, const CompileOptions& options, Optimization optimization,
                              const std::stop_token& stop) {
  return state_->compile(source, options, compiler::tier_of(optimization), Effort::compile, stop);
}

std::optional<Compilation> Compiler::find_cached(const Source& source, const CompileOptions& options,
                                                 std::vector<InputFile>* inputs) {
  Compilation result = state_->compile(source, options, Tier::full, Effort::look_up);
  if (result.from_cache) return result;
  if (inputs) *inputs = std::move(result.inputs);
  return std::nullopt;
}

std::vector<InputFile> Compiler::find_inputs(const Source& source, const CompileOptions& options) {
  return state_->compile(source, options, Tier::full, Effort::look_up).inputs;
}

void Compiler::warm_up(const Source& source, const CompileOptions& options, const std::stop_token& stop) {
  state_->compile(source, options, Tier::unoptimised, Effort::warm_up, stop);
}

}  // namespace cuglow
