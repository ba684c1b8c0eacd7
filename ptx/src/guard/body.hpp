#pragma once

#include <cuglow/ptx/control_flow.hpp>
#include <cuglow/ptx/opcode.hpp>

#include <array>
#include <unordered_map>
#include <vector>

#include "rewriting/statements.hpp"

namespace cuglow::ptx::guarding {

/// A register or a variable that a function names.
struct Name {
  const Variable* variable = nullptr;
  std::string_view text{};
  /// The statements that write it, in order.
  std::vector<std::uint32_t> writes{};
  /// No path reads it before it is written.
  bool assigned = false;

  [[nodiscard]] bool is_register() const { return variable->space == Space::reg; }
  /// Wherever it is read, it holds what its one write last gave it.
  [[nodiscard]] bool is_single() const { return assigned && writes.size() == 1; }
};

/// A function's flow of control, and who writes and reads its names.
class Body {
 public:
  Body(const Module& module, const Function& of);

  /// What an operand, or the base of an address, names; no_index if it is anything else.
  [[nodiscard]] std::uint32_t name_at(std::uint32_t statement, std::size_t operand) const {
    return operand < tracked_operands ? operands_[statement][operand] : no_index;
  }
  /// The instruction that gives a single register its value, or no_index.
  [[nodiscard]] std::uint32_t source_of(std::uint32_t name) const;
  /// Whether a statement from `begin` up to `end` writes it.
  [[nodiscard]] bool written_in(std::uint32_t name, std::uint32_t begin, std::uint32_t end) const;
  /// Whether a name's declaration stands above a statement.
  [[nodiscard]] bool is_declared_before(std::uint32_t name, std::uint32_t statement) const {
    return names[name].variable->name.data() < function.body[statement].text().data();
  }
  /// Whether the only way into a loop is to fall through from the block above, and so past any code that is
  /// put before its label.
  [[nodiscard]] bool is_entered_from_above(std::uint32_t loop) const;
  /// How many results at the end of a vector load nothing else names.
  [[nodiscard]] std::size_t idle_lanes(std::uint32_t statement) const;
  [[nodiscard]] const Statement& operator[](std::uint32_t index) const { return function.body[index]; }

  const Function& function;
  const ControlFlow flow;
  const Dominators dominators;
  const Loops loops;
  std::vector<Name> names;
  /// For each statement: its block, and whether it is inside braces.
  std::vector<std::uint32_t> block_of;
  std::vector<bool> nested;

 private:
  static constexpr std::size_t tracked_operands = 5;

  void resolve_names(const Module& module);
  void find_assigned();
  void count_mentions(const Operand& operand);

  std::vector<std::array<std::uint32_t, tracked_operands>> operands_;
  /// Of the last results of vector loads only.
  std::unordered_map<std::string_view, std::uint32_t> mentions_;
};

}  // namespace cuglow::ptx::guarding
