#pragma once

#include <cuglow/diagnostic.hpp>
#include <cuglow/source.hpp>

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace cuglow {

using Milliseconds = std::chrono::duration<double, std::milli>;

/// A draft builds several times sooner and may run many times slower.
enum class Optimization { draft, full };

struct CompileOptions {
  /// "sm_90", "sm_90a" or "compute_90". Empty means sm_75.
  std::string arch{};
  std::vector<std::filesystem::path> include_dirs{};
  /// As -DNAME=VALUE.
  std::map<std::string, std::string> defines{};
  /// Virtual headers, by the name that an #include gives. They come before any file of that name.
  std::map<std::string, std::string> headers{};
  std::string standard = "c++17";
  /// Kernels and variables whose symbols are wanted. A template, such as "blur<float>", is instantiated.
  std::vector<std::string> name_expressions{};
  bool line_info = false;
  /// For NVRTC, such as "--use_fast_math".
  std::vector<std::string> extra_options{};
  /// Whether results are looked up and stored, in memory and on disk.
  bool use_cache = true;

  bool operator==(const CompileOptions&) const = default;
};

struct CompileTimes {
  /// Reading the source and its headers.
  Milliseconds read{};
  /// Looking in the cache and storing the result.
  Milliseconds cache{};
  /// Making precompiled headers, which later compiles are spared.
  Milliseconds precompile{};
  /// The rest of the time in NVRTC.
  Milliseconds compile{};

  [[nodiscard]] Milliseconds total() const noexcept { return read + cache + precompile + compile; }
};

struct Compilation {
  /// Empty when the compile failed or was cancelled.
  std::string ptx;
  std::vector<Diagnostic> diagnostics;
  /// The symbol of each name expression.
  std::map<std::string, std::string> lowered_names;
  /// What to watch, after a failure too: each of the user's files that was read, and each path that was
  /// looked for in vain. Headers in a skipped #if count. The toolkit's headers do not.
  std::vector<InputFile> inputs;
  bool cancelled = false;
  bool from_cache = false;
  CompileTimes times;

  explicit operator bool() const noexcept { return !ptx.empty(); }
};

/// Turns CUDA C++ into PTX. It needs no GPU. Keep one for each program that is compiled again and again: it
/// holds that program's precompiled headers. Any thread may call it, and several at once.
///
/// NVRTC parses one source at a time in the whole process; optimising and assembling run side by side. So a
/// compile can wait for another's parse, which precompiled headers keep short, and for nothing else.
class Compiler {
 public:
  /// Loads nothing. The first call that needs NVRTC does, and throws Error{no_compiler} if there is none.
  Compiler();
  Compiler(Compiler&&) noexcept;
  Compiler& operator=(Compiler&&) noexcept;
  /// Waits for cancelled work to end.
  ~Compiler();

  /// Whatever is wrong with the source or the options, a missing file included, is a diagnostic.
  /// After a stop request it returns at once; NVRTC runs on in the background to its next checkpoint.
  [[nodiscard]] Compilation compile(const Source& source, const CompileOptions& options = {},
                                    Optimization optimization = Optimization::full,
                                    const std::stop_token& stop = {});

  /// The full build of the files as they are now, if the cache has it. Never compiles.
  [[nodiscard]] std::optional<Compilation> find_cached(const Source& source,
                                                       const CompileOptions& options = {});

  /// Precompiles the headers that the source opens with, so that the next compile is quick. A draft does this
  /// itself, and so does any compile but the first: call it when idle after a start that needed neither.
  void warm_up(const Source& source, const CompileOptions& options = {}, const std::stop_token& stop = {});

 private:
  class State;
  std::shared_ptr<State> state_;
};

struct CompilerInfo {
  int major = 0;
  int minor = 0;
  std::filesystem::path library;
  /// Ascending; 90 is sm_90.
  std::vector<int> archs;
  /// The toolkit's header folders; empty when none was found.
  std::vector<std::filesystem::path> include_dirs;
  /// Without drafts, compile() makes a full build when asked for one. assemble() can always make them.
  bool supports_drafts = false;
  bool supports_precompiled_headers = false;
  bool supports_cancelling = false;
  /// nvJitLink; empty when there is none.
  std::filesystem::path assembler_library;
};

/// Loads NVRTC if need be, or throws Error{no_compiler}. Any thread; the result lives as long as the process.
[[nodiscard]] const CompilerInfo& compiler_info();

/// CompileOptions::arch for a device of this compute capability: its own or, when NVRTC does not know it, the
/// newest older one. Throws Error{unsupported_device} when NVRTC has dropped it. Any thread.
[[nodiscard]] std::string arch_for_device(int major, int minor);

}  // namespace cuglow
