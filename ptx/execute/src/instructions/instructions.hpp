// Each file of this folder decodes one family of instructions, and says what they do.
#pragma once

#include "decode/instruction.hpp"

namespace cuglow::ptx::execute {

using std::int64_t, std::uint32_t, std::uint64_t;

/// These two have some mnemonics in common, so the instruction's type decides between them.
void add_integers(Decoders& decoders);
void add_floats(Decoders& decoders);

void add_atomics(Decoders& decoders);
void add_bits(Decoders& decoders);
void add_comparisons(Decoders& decoders);
void add_conversions(Decoders& decoders);
void add_images(Decoders& decoders);
void add_loads(Decoders& decoders);
void add_moves(Decoders& decoders);
void add_synchronisation(Decoders& decoders);

/// Arithmetic on half and bfloat16, whose type has been taken.
void decode_on_halves(Instruction& instruction, const Type& type);
/// As min and max define it: a NaN loses to a number unless it `spreads`, and -0 is less than 0.
double extreme_of(double first, double second, bool is_maximum, bool spreads_nan);
/// Makes the operations that `compute` adds round in that way.
Value rounded(Builder& code, Rounding rounding, const std::function<Value()>& compute);

/// As many values of the type as the access has room for.
Values load(Builder& code, const Access& access, const Type& type, Value address);
void store(Builder& code, const Access& access, const Type& type, Value address, Values values);
/// Takes the modifiers that say how an access is ordered and cached, and returns whether other threads are
/// meant to meet it. A release is decoded here, and `acquires` tells the caller to add a fence afterwards.
bool take_ordering(Instruction& instruction, bool& acquires);
void fence(Builder& code);
/// cp.async.mbarrier.arrive, whose first two modifiers have been taken.
void decode_copy_arrival(Instruction& instruction);

/// Moves the stack pointer down, and returns it.
Value grow_stack(Builder& code, Value bytes, uint32_t alignment);
[[noreturn]] void overflow_stack(const Step& step, unsigned lane);

/// Calls a function that the driver supplies, and returns its result. Nothing if there is none of that name.
std::optional<Value> call_system(Builder& code, std::string_view name, const Values& arguments);

}  // namespace cuglow::ptx::execute
