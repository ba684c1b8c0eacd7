#pragma once

#include <initializer_list>

#include "decode/names.hpp"
#include "run/memory.hpp"

namespace cuglow::ptx::execute {

/// One instruction, while it is decoded. Its decoder takes each modifier and operand that it obeys, and any
/// that is left over refuses the instruction, so nothing is ever run with a part of its meaning missing.
class Instruction {
 public:
  using Words = std::initializer_list<std::string_view>;

  Instruction(const Statement& statement, FunctionNames& function_names, Builder& builder);

  [[noreturn]] void refuse() const;
  void require(bool holds) const {
    if (!holds) refuse();
  }
  /// Refuses it unless every modifier and operand has been taken.
  void finish() const;

  [[nodiscard]] bool has(std::string_view modifier) const;
  bool take(std::string_view modifier);
  /// The index of the first of them that it has.
  std::optional<std::size_t> take_any(Words modifiers);
  /// As take_any, but it must have one.
  std::size_t take_one(Words modifiers);
  /// For modifiers that make no difference here, such as hints to a cache.
  void ignore(Words modifiers);
  /// The types in the order that they are written.
  Type take_type();
  Space take_space();
  /// .rn, .rz, .rm or .rp.
  std::optional<Rounding> take_rounding();
  /// N for .vN, or 1.
  std::uint32_t take_vector_size();
  /// Whether its last type is a float.
  [[nodiscard]] bool is_on_floats() const;

  [[nodiscard]] std::size_t operand_count() const { return statement_.operands().size(); }
  const Operand& operand(std::size_t index);
  /// The parts of a vector operand, or else the operand alone.
  std::span<const Operand> elements(std::size_t index);

  /// It has the width of the type.
  Value read(const Operand& operand, const Type& type);
  Value read(std::size_t index, const Type& type) { return read(operand(index), type); }
  /// A register that is wider than the value gets it extended. The sink `_` gets nothing.
  void write(const Operand& operand, Value value, bool is_signed = false);
  void write(std::size_t index, Value value, bool is_signed = false) {
    write(operand(index), value, is_signed);
  }
  /// For a first operand that is `a` or `a|b`. `second` is only called if it is needed.
  void write_pair(Value first, const std::function<Value()>& second);

  /// The base of an operand such as [%rd1+8]. It completes `access` with the offset.
  Value read_address(std::size_t index, Access& access);

  const std::string_view mnemonic;
  FunctionNames& names;
  Builder& code;

 private:
  const Statement& statement_;
  std::vector<std::string_view> modifiers_;
  std::size_t operands_taken_ = 0;
};

using Decoder = void (*)(Instruction&);
using Decoders = std::unordered_map<std::string_view, Decoder>;

}  // namespace cuglow::ptx::execute
