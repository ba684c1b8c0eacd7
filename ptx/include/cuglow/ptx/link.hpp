#pragma once

#include <cuglow/ptx/module.hpp>

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cuglow::ptx {

/// Where two modules each have a private symbol of one name, the later gets this and its index appended. So
/// does a private variable whose C++ name is already taken, since hosts know variables by those names.
inline constexpr std::string_view link_suffix = "$linked";

struct LinkProblem {
  enum class Kind : std::uint8_t {
    /// `module` defines a symbol that `other_module` has defined already.
    duplicate,
    /// Code in `module` that a kernel can reach uses a symbol that no module defines.
    missing,
    /// `module` declares a symbol with another size, state space or signature than `other_module` defines.
    mismatch,
  };

  Kind kind;
  std::string symbol;
  /// Indices into what link() was given.
  std::size_t module = 0;
  std::size_t other_module = 0;
};

struct LinkedModule {
  /// Empty if there are problems.
  std::string text;
  std::vector<LinkProblem> problems;
  /// For each module, the new names of the private symbols that had to change.
  std::vector<std::map<std::string, std::string, std::less<>>> renamed;
};

/// Whether the driver supplies this function, as it does vprintf and malloc.
bool is_system_call(std::string_view symbol);

/// Joins modules that were compiled as relocatable code into one whole program. Functions that no kernel or
/// variable can reach are left out, and so is debug information other than line numbers. Time and memory are
/// linear in the text. There must be at least one module. Any thread may call it.
LinkedModule link(std::span<const Module> modules);

/// Relocatable modules that together are one whole module. They have no line information.
struct Pieces {
  /// Each defines a few of the functions, or all the variables. Its text changes only when its own code does,
  /// or what that code names, so it can be assembled by itself and cached.
  std::vector<std::string> separate;
  /// Whatever touches shared or constant memory, or empty. It must be assembled in the final link, because
  /// nvJitLink gives such variables wrong addresses in an object that it has made and then links again.
  std::string rest;
};

/// The reverse of link(). The result is empty for a module that cannot be split, such as one with debug
/// information, aliases, or shared memory that a device function names. Time and memory are linear in the
/// text. Any thread.
Pieces split(const Module& module);

}  // namespace cuglow::ptx
