#include "probes/dataflow.hpp"

#include <cuglow/ptx/opcode.hpp>
#include <cuglow/ptx/scope.hpp>

#include <map>

#include "rewriting/statements.hpp"

namespace cuglow::ptx::probing {
namespace {

int bits_if_float(std::string_view type) { return type == "f32" ? 32 : type == "f64" ? 64 : 0; }

void mark_as_float(Dataflow::Register& holder, int bits) {
  if (bits != 0 && holder.variable->space == Space::reg && holder.variable->type.starts_with('b') &&
      static_cast<int>(8 * size_of_type(holder.variable->type)) == bits)
    holder.float_bits = bits;
}

/// Finds the floats among untyped registers, by the instructions that use them.
void infer_floats(Dataflow& flow, const Statement& statement, std::size_t index) {
  const Opcode opcode{statement.opcode()};
  if (opcode.types.empty()) return;
  const bool reads_floats = can_make_nan(opcode.mnemonic) || is_one_of(opcode.mnemonic, "setp", "min", "max",
                                                                       "abs", "neg", "rcp", "ex2", "cvt");
  int result_bits = bits_if_float(opcode.types.front());
  for (const Dataflow::Read& read : flow.reads[index]) {
    if (reads_floats) mark_as_float(flow.registers[read.from], bits_if_float(opcode.type()));
    if (opcode.mnemonic == "selp" && result_bits == 0) result_bits = flow.registers[read.from].float_bits;
  }
  for (const std::uint32_t result : flow.results[index]) mark_as_float(flow.registers[result], result_bits);
}

void visit_names(const Operand& operand, const auto& visit) {
  if (operand.kind() == OperandKind::name) visit(operand.text());
  for (const Operand& part : operand.parts()) visit_names(part, visit);
}

}  // namespace

bool can_make_nan(std::string_view mnemonic) {
  return is_one_of(mnemonic, "add", "sub", "mul", "mad", "fma", "div", "sqrt", "rsqrt", "sin", "cos", "lg2");
}

Dataflow::Dataflow(const Module& module, const Function& function)
    : reads(function.body.size()), results(function.body.size()) {
  Scope scope{module, function};
  std::map<const Variable*, bool> declared_in_body;
  std::map<std::pair<const Variable*, std::string_view>, std::uint32_t> numbers;
  const auto for_registers_in = [&](const Operand& operand, const auto& visit) {
    visit_names(operand, [&](std::string_view name) {
      const Variable* const variable = scope.find(name);
      const auto declared = declared_in_body.find(variable);
      const bool is_in_body = declared != declared_in_body.end();
      if (!variable || (variable->space != Space::reg && (variable->space != Space::param || !is_in_body)))
        return;
      const auto [entry, is_new] =
          numbers.try_emplace({variable, name}, static_cast<std::uint32_t>(registers.size()));
      if (is_new) {
        const bool is_scalar =
            variable->space == Space::reg && (variable->lanes == 1 || name != variable->name);
        registers.push_back({variable,
                             name,
                             {},
                             is_in_body && declared->second,
                             is_scalar ? bits_if_float(variable->type) : 0});
      }
      visit(entry->second);
    });
  };

  int depth = 0;
  for (std::uint32_t index = 0; index < function.body.size(); ++index) {
    const Statement& statement = function.body[index];
    scope.enter(statement);
    if (statement.kind() == StatementKind::open_scope) ++depth;
    if (statement.kind() == StatementKind::close_scope) --depth;
    for (const Variable& variable : statement.variables()) declared_in_body[&variable] = depth > 0;
    if (!statement.is_instruction()) continue;

    if (statement.predicate())
      for_registers_in(*statement.predicate(), [&](std::uint32_t from) {
        reads[index].push_back({from, in_predicate});
      });
    const bool has_result = writes_first_operand(statement) || statement.opcode().starts_with("st.param");
    for (std::uint32_t at = 0; at < statement.operands().size(); ++at) {
      for_registers_in(statement.operands()[at], [&](std::uint32_t number) {
        if (at > 0 || !has_result) return reads[index].push_back({number, at});
        results[index].push_back(number);
        registers[number].writes.push_back(index);
      });
    }
    infer_floats(*this, statement, index);
  }
}

}  // namespace cuglow::ptx::probing
