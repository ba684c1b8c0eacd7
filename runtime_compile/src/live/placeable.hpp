// The two rewrites behind LiveOptions::placeable_variables. After them, a module's code reads the address of
// each of its author's variables from a slot, so that filling the slot moves the variable.
#pragma once

#include <cuglow/ptx/module.hpp>

#include <string>
#include <string_view>

namespace cuglow::detail {

/// Turns constant memory into global memory if the author has any, because a kernel cannot reach the constant
/// bank of another module. All of it moves, since a load through a pointer does not say which variable it
/// reads. It comes before the guard.
ptx::Module without_constant_memory(ptx::Module ptx);

/// Gives a slot to each of the author's variables, each virtual table and each function that initialises
/// one of those. A slot starts with the module's own address. A call through a pointer that equals a
/// function's slot goes to that function, so objects that another module made run this module's code. It
/// comes after the guard, which can then still tell which variable an access belongs to.
std::string with_address_slots(const ptx::Module& ptx);
/// If not, with_address_slots would change nothing, and the guarded text need not be parsed for it.
bool needs_address_slots(const ptx::Module& ptx);

/// The symbol of the slot for a variable or a function.
std::string slot_of(std::string_view symbol);

bool is_virtual_table(const ptx::Variable& variable);

}  // namespace cuglow::detail
