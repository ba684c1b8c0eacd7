#pragma once

// NVRTC's errors about one attempt in; decisions for the next attempt out.
//
// Names alone keep too much: a host class that shares a name with a kernel's variable, or a part of a library
// that needs the host. What fails to compile is given up, but only in ways that cannot change the program
// silently. A function loses its body, or a class its members, so code that does need them fails in turn, and
// the first error is then reported. The user's own device code is never given up.

#include "source/attempt.hpp"

namespace cuglow::source {

/// False if nothing could be learnt, so the errors are the user's.
bool learn_from_errors(const Attempt& attempt, std::span<const Diagnostic> messages, Decisions& decisions);

/// Device code calls the function of this symbol, and the PTX does not define it. False unless a function
/// with no marks can be given its body back.
bool restore_function(const Attempt& attempt, std::string_view symbol, Decisions& decisions);

/// The names between the quotes of a message, without their qualifiers.
std::vector<std::string_view> quoted_names(std::string_view message);

/// Whether a message says that a name or a type is not known.
bool is_about_unknown_name(const Diagnostic& message);

}  // namespace cuglow::source
