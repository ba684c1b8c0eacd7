// Every form of instruction that the executor supports and that computes a value, with operands to try it on.
#pragma once

#include <string>
#include <vector>

#include "ptx/execute/devices.hpp"

namespace cuglow::test {

/// How many threads run each form, each with operands of its own.
inline constexpr std::uint32_t trials = 2048;

struct Form {
  /// PTX in which $0 is the result, and $1 to $4 are the operands. One word is an opcode that takes them in
  /// order.
  std::string code;
  /// Those of the result and the operands. Beside PTX's own, "n" is a small count in 32 bits.
  std::vector<std::string> types;

  [[nodiscard]] std::string key() const;
};

/// Those whose results PTX defines to the last bit.
std::vector<Form> exact_forms();

/// A module in which kernel "form_N" runs the Nth.
std::string module_of(const std::vector<Form>& forms);
/// Four cells for each thread: first the edge cases against each other, and then random ones from a fixed
/// seed.
const Cells& operands_for(const Form& form);
/// Makes all NaNs alike, since their payloads are not defined.
Cells without_payloads(const Form& form, Cells results);

/// The value of a float of that type.
double number_in(std::uint64_t bits, const std::string& type);

}  // namespace cuglow::test
