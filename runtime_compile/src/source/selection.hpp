#pragma once

// A tree of declarations in; for each, whether the device needs it, out.
//
// The user's kernels, device functions and device variables are kept, and then everything whose name appears
// in what is kept, in any scope. So an overload, a specialisation or a member is never lost for being hard to
// resolve. A host function that is named keeps its signature and loses its body.

#include "source/standard_library.hpp"
#include "source/twins.hpp"

namespace cuglow::source {

enum class Fate : std::uint8_t {
  left_out,
  /// A function or a class is only declared. A data member loses its initialiser.
  without_body,
  /// A virtual host function needs some body, since the class's table of functions refers to it.
  trapping,
  whole,
};

struct Selection {
  /// One for each declaration.
  std::vector<Fate> fates;
  StandardNames standard_names;
  /// int64_t is to be long, as under nvcc.
  bool has_hosts_int64 = false;
};

struct SelectionInput {
  const Tree& tree;
  const Decisions& decisions;
  const Twins& twins;
  /// Further code that is compiled with the source, such as its name expressions.
  TokenSpan appendix;
  /// The user's functions with no marks are taken for device code until NVRTC refuses them.
  bool trusts_unmarked_functions = false;
  bool prefers_hosts_int64 = false;
};

Selection select(const SelectionInput& input);

/// Whether a declaration stands directly in namespace std.
bool extends_std(const Tree& tree, const Declaration& declaration);

}  // namespace cuglow::source
