#pragma once

#include <cuglow/ptx/module.hpp>
#include <cuglow/ptx/rewriter.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cuglow::ptx {

/// Guarded code needs a GPU of this architecture, sm_70, or a later one.
inline constexpr int oldest_guarded_architecture = 70;

struct GuardSettings {
  /// How many ranges a launch may bring beside its arguments: those that the pointers in its structs lead to.
  /// Each that a kernel could need adds 18 bytes to its hidden parameter. Declared ranges do not count, as
  /// they are in device memory.
  std::uint32_t max_ranges = 64;
  /// For unoptimised code: fewer instructions to assemble, but slower checks.
  bool compact = false;
};

/// Something that a kernel, or a function that it calls, does without a check.
struct Unchecked {
  /// The kernel's symbol.
  std::string kernel;
  /// The first place where it happens. Empty, with the line of the PTX, if there is no line information.
  std::string file;
  int line = 0;
  /// Such as "texture and surface handles".
  std::string what;

  bool operator==(const Unchecked&) const = default;
};

// From here to GuardedModule, the types serve detail/guard_launch.hpp and may change between versions.

/// A line of source or, where `file` is empty, of the unguarded PTX.
struct Place {
  std::string file{};
  int line = 0;
  bool in_library = false;
};

/// One check in the guarded code. A stopped thread reports its index.
struct Site {
  enum class Kind : std::uint8_t {
    // Memory, by what the address is compared with.
    argument,
    variable,
    dynamic_shared,
    all_shared,
    any_memory,
    // The rest.
    surface,
    time,
    /// The time budget, as a block starts. Its place is the kernel's.
    grid_time,
    stack,
    indirect_call,
    indirect_branch,
    lane_mask,
    partial_warp,
    barrier_number,
    bulk_alignment,
    trap,
    assertion,
    /// No check: it tells a library function where it was called from.
    call,
  };
  enum class Action : std::uint8_t { read, write, atomic };
  /// Accesses at fixed offsets from one address share a check.
  struct Access {
    Place place{};
    Action action = Action::read;
    Space space = Space::generic;
    std::int64_t offset = 0;
    /// 0 if it is known only at run time.
    std::uint32_t size = 0;
    std::uint32_t alignment = 1;
    /// The one space that the instruction can address, or generic if any will do.
    Space only_in = Space::generic;
  };

  Kind kind = Kind::call;
  Place place{};
  std::vector<Access> accesses{};
  std::uint32_t argument = 0;
  /// The variable, in words: "shared variable 'tile'".
  std::string object{};
  std::uint64_t object_size = 0;
  /// Time mostly runs out in an inner loop, though it may be one around it that never ends.
  Place outermost_loop{};
  /// If the address was worked out from a pointer in the struct `argument`, that pointer's offset.
  std::optional<std::uint32_t> field{};
};

/// Bounds that the host works out for each launch, so that a check is two comparisons.
struct Window {
  enum class Form : std::uint8_t { address, signed_index, unsigned_index };

  Form form = Form::address;
  std::uint32_t argument = 0;
  /// The bytes that are touched. They start at address + offset, or at argument + index * scale + offset.
  std::uint64_t span = 0;
  std::int64_t scale = 1;
  std::int64_t offset = 0;
  /// What the argument must be a multiple of, for the check to leave alignment out.
  std::uint32_t alignment = 1;
  /// Where the argument is a struct, the offset in it of the pointer that stands for the argument above.
  std::optional<std::uint32_t> field{};

  bool operator==(const Window&) const = default;
};

/// Eight bytes of a struct that a kernel gets by value.
struct StructMember {
  std::uint32_t argument = 0;
  std::uint32_t offset = 0;

  bool operator==(const StructMember&) const = default;
};

struct GuardedKernel {
  std::string name{};
  /// Without the hidden one.
  std::size_t parameter_count = 0;
  /// The parameters that could be pointers, by rising index.
  std::vector<std::uint32_t> pointer_arguments{};
  std::vector<Window> windows{};
  /// Without it, the kernel needs no ranges but its arguments'.
  bool looks_up = false;
  /// The members that could be pointers. The first `traced_members` are certainly used as such.
  std::vector<StructMember> members{};
  std::size_t traced_members = 0;
  /// For how many of them the hidden parameter can hold a range.
  std::size_t member_room = 0;
  /// Of the start of dynamic shared memory.
  std::uint32_t shared_alignment = 1;
  bool recurses = false;
  /// Where it starts.
  Place place{};
};

struct Caller {
  std::string name;
  bool is_kernel = false;
  /// It checks the stack on entry.
  bool is_recursive = false;
  /// In GuardedModule::callers.
  std::vector<std::uint32_t> callees{};
};

struct GuardedModule {
  /// Each kernel has one more parameter, which detail/guard_launch.hpp fills in.
  std::string text;
  /// As Module::kernels().
  std::vector<GuardedKernel> kernels;
  std::vector<Site> sites;
  std::vector<Unchecked> unchecked;
  /// Each function that is defined. Empty if none recurses.
  std::vector<Caller> callers;
  /// Accesses that were shown to need no check, and those that have one.
  std::size_t proved_accesses = 0;
  std::size_t checked_accesses = 0;
};

/// Rewrites a module so that a thread that would fault or hang reports it and exits. The result needs sm_70
/// or later. Throws ParseError for a module with 32-bit addresses, or one that is already guarded. Any
/// thread.
GuardedModule guard(const Module& module, const GuardSettings& settings = {});
/// The same, together with earlier edits to the module, such as those of add_probes. What they add is not
/// checked.
GuardedModule guard(const Module& module, const GuardSettings& settings, Rewriter edits);

}  // namespace cuglow::ptx
