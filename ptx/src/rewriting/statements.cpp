#include "rewriting/statements.hpp"

namespace cuglow::ptx {

bool writes_first_operand(const Statement& statement) {
  if (statement.operands().empty() || statement.operands().front().kind() == OperandKind::address)
    return false;
  const std::string_view mnemonic = statement.mnemonic();
  if (mnemonic == "call") return statement.operands().front().kind() == OperandKind::list;
  if (is_one_of(mnemonic, "bar", "barrier")) return statement.opcode().find(".red") != std::string_view::npos;
  return !is_one_of(mnemonic, "bra", "brx", "nanosleep", "stackrestore");
}

}  // namespace cuglow::ptx
