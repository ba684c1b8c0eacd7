// What the names in a module stand for once it is decoded.
#pragma once

#include <cuglow/ptx/scope.hpp>
#include <cuglow/ptx/source_lines.hpp>

#include <set>
#include <unordered_map>

#include "decode/builder.hpp"
#include "guard/call_graph.hpp"

namespace cuglow::ptx::execute {

/// Thrown for what cannot be decoded. Whoever knows the place turns it into Unsupported.
using Refusal = std::invalid_argument;

struct ModuleNames {
  ModuleNames(const Module& source, Code& decoded)
      : module(source), code(decoded), graph(source), lines(source.text()), registers(decoded) {}

  /// In Code::places. `piece` is a view into the module's text, for code that has no line information.
  std::uint32_t place_of(const Location* location, std::string_view piece);
  /// Throws Refusal for a function that is only declared.
  [[nodiscard]] std::uint32_t function_index(std::string_view name) const;

  const Module& module;
  Code& code;
  const guarding::CallGraph graph;
  const LineIndex lines;
  RegisterFile registers;
  /// The host's address of a global variable, and the offset of a constant one or of a kernel's parameter.
  std::unordered_map<const Variable*, std::uint64_t> addresses{};
  /// The registers that hold the address of each shared variable.
  std::map<std::pair<const Variable*, Width>, Slot> shared_addresses{};
  /// By function: where in the text each shared variable that it names is declared.
  std::map<std::uint32_t, std::map<const char*, const Variable*>> shared_used{};
  std::map<std::string_view, Value> special_registers{};
  std::map<const Location*, std::uint32_t> places{};
  std::map<std::string_view, std::uint32_t> files{};
};

/// Nothing if it is no special register.
std::optional<Value> read_special_register(std::string_view name, ModuleNames& names, Builder& builder);

/// The registers, parameters and stack frame of one function.
class FunctionNames {
 public:
  FunctionNames(ModuleNames& of, std::uint32_t number, Builder& builder);

  /// The register, or Refusal if the name is none.
  Value register_named(std::string_view name);
  /// The value of a register, or the address of a variable in its own space or of a function.
  Value value_of(std::string_view name, Width address_width);
  /// The 8-byte words of a parameter that lives in registers, as each does whose address is not taken. Null
  /// for any other variable.
  const Values* words_of(const Variable* variable);
  /// The address of a variable in the stack frame.
  Value address_in_frame(const Variable& variable);

  ModuleNames& module;
  const std::uint32_t index;
  const Function& function;
  Scope scope;
  std::uint32_t frame_bytes = 0, frame_alignment = 8;
  /// The frame's local address.
  const Value frame;
  /// The flag of add.cc and its kin.
  const Value carry;

 private:
  void lay_out_frame();
  Value shared_address(const Variable& variable, Width width);

  Builder& builder_;
  std::map<std::pair<const Variable*, std::string_view>, Value> registers_;
  std::unordered_map<const Variable*, std::uint32_t> frame_offsets_;
  std::unordered_map<const Variable*, Values> words_;
};

}  // namespace cuglow::ptx::execute
