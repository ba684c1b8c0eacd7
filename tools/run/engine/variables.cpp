#include "run/engine/variables.hpp"

#include <cuglow/ptx/initialiser.hpp>
#include <cuglow/ptx/link.hpp>

#include <algorithm>

#include "run/shared/names.hpp"

namespace cuglow::run {
namespace {

void add_names(std::span<const ptx::Operand> operands, std::set<std::string_view>& names) {
  for (const ptx::Operand& operand : operands) {
    if (operand.kind() == ptx::OperandKind::name && !operand.text().starts_with('%'))
      names.insert(operand.text());
    add_names(operand.parts(), names);
  }
}

}  // namespace

std::set<std::string_view> used_symbols(const ptx::Module& module) {
  std::set<std::string_view> names;
  for (const ptx::Function& function : module.functions) {
    for (const ptx::Statement& statement : function.body) {
      if (statement.is_instruction()) add_names(statement.operands(), names);
    }
  }
  for (const ptx::Variable& variable : module.variables) {
    for (const ptx::Initialiser::Address& address : ptx::evaluate_initialiser(variable).addresses) {
      if (const ptx::Variable* const target = module.find_variable(address.symbol))
        names.insert(target->name);
    }
  }
  return names;
}

bool is_named_variable(const ptx::Variable& variable) {
  return (variable.space == ptx::Space::global || variable.space == ptx::Space::constant) &&
         variable.linkage != ptx::Linkage::external && !variable.name.starts_with("__") &&
         variable.name.find('$') == variable.name.find(ptx::link_suffix);
}

const ptx::Variable* find_named_variable(const ptx::Module& module, std::string_view name) {
  const auto found = std::ranges::find_if(module.variables, [&](const ptx::Variable& variable) {
    return is_named_variable(variable) && comparable_name(variable.name) == name;
  });
  return found == module.variables.end() ? nullptr : &*found;
}

}  // namespace cuglow::run
