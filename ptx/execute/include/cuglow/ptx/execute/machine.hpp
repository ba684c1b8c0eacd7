#pragma once

#include <cuglow/ptx/execute/program.hpp>
#include <cuglow/ptx/execute/resources.hpp>

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>

namespace cuglow::ptx::execute {

/// How many blocks a cooperative launch may have for each of the machine's threads.
inline constexpr std::uint32_t cooperative_blocks_per_thread = 4;

struct Launch {
  /// One of the program's.
  const Kernel* kernel = nullptr;
  Extent grid{1, 1, 1};
  Extent block{1, 1, 1};
  std::uint32_t dynamic_shared_bytes = 0;
  /// Kernel::parameter_bytes of them, laid out as Kernel::parameters says.
  std::span<const std::byte> parameters{};
  /// All blocks run at once, so that they can wait for each other.
  bool is_cooperative = false;
  /// How much of a thread's stack recursion may take.
  std::uint32_t stack_bytes = 1024;
  /// How long one block may run. Blocks that a GPU would run side by side take turns here, so a limit on the
  /// whole launch would stop healthy kernels. For the same reason %globaltimer counts a block's own time.
  std::chrono::nanoseconds block_time_limit = std::chrono::seconds{10};
  /// Stops at the first two threads that touch the same shared memory with no barrier between them.
  bool checks_races = false;
  /// Gets the text of each printf, one call at a time, on any of the machine's threads.
  std::function<void(std::string_view)> print{};
};

/// Why a launch was stopped. What its threads had written by then stays.
struct LaunchFault {
  enum class Kind : std::uint8_t {
    bad_address,
    misaligned_address,
    /// A call or a jump to nowhere, or an operand that the instruction does not allow.
    bad_instruction,
    stack_overflow,
    trap,
    assertion,
    timeout,
    deadlock,
    race,
    /// The host had no room for the threads' registers and stacks, or for the heap.
    out_of_memory,
    /// The caller's stop token asked for it.
    cancelled,
  };

  Kind kind = Kind::trap;
  SourcePlace place{};
  /// "write of 4 bytes, 12 bytes past the end of the allocation at 0x7f00 (64 bytes), thread (1,0,0) of block
  /// (0,0,0)". That of a race names the other access's file and line.
  std::string message{};
};

/// Runs kernels on the CPU, with a launch's blocks spread over its threads. No PTX can make it touch memory
/// that it was not given, or run without end.
class Machine {
 public:
  /// The caller of run() is one of the threads. `heap_bytes` is what malloc in kernels can hand out.
  explicit Machine(unsigned threads, std::size_t heap_bytes = std::size_t{8} << 20U);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  /// Returns when the launch has ended. One thread at a time may call it, and `resources` must not change
  /// meanwhile. Throws std::invalid_argument for a shape, a size or parameters that the kernel cannot have.
  std::optional<LaunchFault> run(const Program& program, const Launch& launch, const Resources& resources,
                                 const std::stop_token& stop = {});

  /// The vector instructions in use, such as "AVX2".
  static std::string_view vector_target();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cuglow::ptx::execute
