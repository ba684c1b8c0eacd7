// A decoded module. Its unit of work is the warp: each operation acts on all 32 lanes of its registers at
// once. Every function has its own place in a warp's register file, so an operand is just an offset into
// that.
#pragma once

#include <cuglow/ptx/execute/program.hpp>

#include <deque>
#include <functional>
#include <map>

namespace cuglow::ptx::execute {

inline constexpr unsigned warp_size = 32;
/// One bit for each lane of a warp.
using LaneMask = std::uint32_t;

/// Registers of 8 and 16 bits are narrow too. Their upper bits mean nothing.
enum class Width : std::uint8_t { predicate, narrow, wide };

/// A predicate is one LaneMask, and any other register is an array with a value for each lane.
constexpr std::uint32_t bytes_of(Width width) {
  return width == Width::predicate ? 4 : width == Width::narrow ? 4 * warp_size : 8 * warp_size;
}

/// A register's place in the register file.
struct Slot {
  std::uint32_t offset = 0;
  Width width = Width::narrow;
};

struct Warp;
struct Op;
/// Runs `op` and then those after it. Returns the operation to go on with, or null at the end of the block.
using Handler = const Op* (*)(const Op& op, std::byte* registers, Warp& warp);

/// An operation that goes through the active lanes one by one, because vectors cannot do it or it is rare.
struct Step {
  using Action = std::function<void(Warp& warp, const Step& step)>;

  Action action{};
  std::vector<Slot> results{};
  std::vector<Slot> operands{};
  /// In Code::places.
  std::uint32_t place = 0;
  /// Its index among the module's steps.
  std::uint32_t number = 0;
};

struct Op {
  Handler run = nullptr;
  /// Offsets into the register file.
  std::uint32_t result = 0, first = 0, second = 0, third = 0;
  /// Null for an operation on vectors.
  const Step* step = nullptr;
};

/// Each handler ends with this. It compiles to a jump from that handler's own code, which a processor
/// predicts far better than calls from a single loop.
[[gnu::always_inline]] inline const Op* run_next(const Op& op, std::byte* registers, Warp& warp) {
  const Op& next = (&op)[1];
  return next.run(next, registers, warp);
}

/// The registers through which lanes pass values to a warp operation or a barrier, and get its answer.
struct Exchange {
  /// A warp operation's mask of members, or a barrier's number.
  Slot members;
  Slot value, selector, limit;
  Slot answer, flag;
};

/// Works out a warp operation's answer for `lanes`, all of whose members have arrived.
using WarpOperation = void (*)(Warp& warp, const Exchange& exchange, LaneMask lanes);

/// How lanes leave a block of code.
enum class Leave : std::uint8_t {
  jump,
  /// To `target` where the operand is true, and otherwise to `next`.
  branch,
  /// To the entry of `table` that the operand picks.
  table,
  /// Into the function `target`, and then on to `next`.
  call,
  /// The same, for the function in `table` whose address the operand is.
  indirect_call,
  return_to_caller,
  exit,
  warp_operation,
  barrier,
  /// As a barrier, but the lanes do not wait for other warps.
  barrier_arrival,
};

/// Operations that run one after the other for the same lanes. A function's blocks are numbered so that
/// running the lowest first brings lanes that have parted back together as early as possible.
struct CodeBlock {
  std::vector<Op> ops{};
  Leave leave = Leave::jump;
  std::uint32_t operand = 0;
  std::uint32_t next = 0, target = 0;
  std::uint32_t place = 0;
  std::uint32_t function = 0;
  WarpOperation warp_operation = nullptr;
  std::vector<std::uint32_t> table{};
};

struct CodePlace {
  /// In Code::files.
  std::uint32_t file = 0;
  int line = 0;
  /// A fault there is reported at the line that called it.
  bool is_in_library = false;
};

struct CodeFunction {
  std::uint32_t entry = 0;
  bool is_kernel = false;
  /// Holds the block that called it.
  Slot caller{};
  /// What must be put aside during a call that may come back into this function.
  std::vector<Slot> lasting_registers{};
  std::uint32_t frame_bytes = 0;
};

/// A register that is filled before a warp starts, and never written.
struct Preset {
  Slot slot;
  std::uint64_t value = 0;
};

/// A special register that depends on the thread or the launch.
struct SpecialRegister {
  Slot slot;
  std::uint64_t (*value)(const Warp& warp, unsigned lane);
  bool varies_by_lane = false;
};

struct KernelCode {
  std::uint32_t function = 0;
  /// The addresses of shared variables, which each kernel lays out for itself.
  std::vector<Preset> presets{};
  std::uint32_t dynamic_shared_start = 0;
};

/// The size of each piece of memory, by its address.
using Allocations = std::map<std::uint64_t, std::uint64_t>;

struct Code {
  std::vector<CodeBlock> blocks;
  /// These two never move their elements, which operations point at.
  std::deque<Step> steps;
  std::deque<CodeFunction> functions;
  std::vector<CodePlace> places;
  /// The first is empty, and stands for the PTX itself.
  std::vector<std::string> files{""};

  std::uint32_t register_bytes = 0;
  std::vector<Preset> constants;
  std::vector<SpecialRegister> special_registers;
  Exchange exchange{};
  Slot stack_pointer{};
  bool uses_reserved_shared = false;

  /// These two are in the same order.
  std::vector<Kernel> kernels;
  std::vector<KernelCode> kernel_code;

  std::shared_ptr<std::byte> variable_memory;
  /// How much of that, from its start, the constant variables take.
  std::uint64_t constant_bytes = 0;
  std::vector<ProgramVariable> variables;
  Allocations allocations;

  [[nodiscard]] SourcePlace source_of(std::uint32_t place) const {
    return {files[places[place].file], places[place].line};
  }
};

// A generic address of global or constant memory is the host's. The other spaces have windows in which no
// host address lies.
inline constexpr unsigned window_shift = 56;
inline constexpr std::uint64_t shared_window = std::uint64_t{1} << window_shift;
inline constexpr std::uint64_t local_window = std::uint64_t{2} << window_shift;
inline constexpr std::uint64_t function_window = std::uint64_t{3} << window_shift;

/// Shared variables start here. As on a GPU, what lies below is kept for cooperative groups.
inline constexpr std::uint32_t reserved_shared_bytes = 1024;
/// Each thread's stack grows down from this local address.
inline constexpr std::uint32_t stack_top = 1 << 24;

constexpr std::uint64_t round_up(std::uint64_t size, std::uint64_t alignment) {
  return alignment == 0 ? size : (size + alignment - 1) / alignment * alignment;
}

}  // namespace cuglow::ptx::execute
