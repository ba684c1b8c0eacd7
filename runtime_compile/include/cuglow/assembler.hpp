#pragma once

#include <cuglow/compiler.hpp>
#include <cuglow/diagnostic.hpp>

#include <cstddef>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace cuglow {

struct AssembleOptions {
  /// The device's own architecture, such as "sm_90", whatever the PTX was compiled for. Empty means the
  /// architecture that the PTX was made for, which is its .target.
  std::string arch{};
  Optimization optimization = Optimization::full;
  /// The name of the PTX in diagnostics.
  std::string name = "<ptx>";
  /// Carries the PTX's .loc lines into the machine code, for profilers and nvdisasm.
  bool line_info = false;
  /// For each thread; 0 leaves it to the assembler.
  int max_registers = 0;
  bool use_cache = true;
  /// The assembler's -O level for a draft. At 1, inlined PTX runs about as fast as in a full build.
  int draft_level = 0;
};

/// What the assembler reports of a kernel, or of a function that was not inlined.
struct FunctionResources {
  /// The symbol, as in the PTX.
  std::string name;
  bool is_kernel = false;
  std::size_t stack_frame_bytes = 0;
  std::size_t spill_store_bytes = 0;
  std::size_t spill_load_bytes = 0;

  // The rest is known for kernels only, and includes what they call.
  int registers = 0;
  std::size_t shared_bytes = 0;
  /// The kernel's own constant banks, which hold its parameters and literals.
  std::size_t constant_bytes = 0;
  /// For each thread: the stack of the deepest chain of calls, as far as it is known.
  std::size_t local_bytes = 0;

  bool operator==(const FunctionResources&) const = default;
};

struct Assembly {
  /// For cuModuleLoadData. Empty when assembling failed or was cancelled.
  std::vector<std::byte> cubin;
  std::vector<Diagnostic> diagnostics;
  std::vector<FunctionResources> functions;
  bool cancelled = false;
  bool from_cache = false;
  Milliseconds time{};

  explicit operator bool() const noexcept { return !cubin.empty(); }
  /// Null when there is no such symbol. Lives as long as the Assembly.
  [[nodiscard]] const FunctionResources* find(std::string_view name) const noexcept;
};

/// Turns PTX into machine code. PTX that the assembler rejects yields diagnostics. Any thread.
///
/// A full build is what ptxas would make. A draft fits any block size. Neither needs a GPU, unless the
/// toolkit is absent or older than the architecture or the PTX: then the driver assembles, in the calling
/// thread's current context. With no toolkit and no driver it throws Error{no_compiler}.
///
/// The toolkit's assemblers run in worker processes (see WorkerOptions), side by side for calls in different
/// threads. After a stop request it returns at once, unless the driver is assembling.
[[nodiscard]] Assembly assemble(std::string_view ptx, const AssembleOptions& options,
                                const std::stop_token& stop = {});

}  // namespace cuglow
