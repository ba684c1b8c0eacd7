#pragma once

#include <cuglow/compiler.hpp>
#include <cuglow/diagnostic.hpp>

#include <string>
#include <vector>

namespace cuglow {

/// What a swap did with a __device__ or __constant__ variable of the new build.
struct VariableFate {
  /// It starts from its initialiser for each reason but `kept` and `rolled_back`.
  enum class Reason {
    kept,
    added,
    type_changed,
    size_changed,
    initialiser_changed,
    holds_addresses,
    rolled_back
  };

  std::string name;
  Reason reason = Reason::kept;

  bool operator==(const VariableFate&) const = default;
};

/// Something of the host's that a build lays out differently from the one before it.
struct LayoutChange {
  /// The kernel or the variable, by the name that the host uses.
  std::string owner;
  /// Such as "params.speed" and "moved from byte 0 to byte 4".
  std::string path, what;

  bool operator==(const LayoutChange&) const = default;
};

/// Which shortcut a build took. Every draft is followed by the optimised build of the same source.
enum class DraftKind {
  /// It is the optimised build.
  none,
  /// Nothing was compiled. It is optimised code that reads the source's numbers from a table.
  numbers,
  /// The quickest to compile, and it can run fifteen times more slowly.
  unoptimised,
  /// Lightly optimised. It usually runs at full speed.
  light,
};

struct ReloadTimes {
  /// With reading the files and looking in the cache.
  Milliseconds compile{};
  /// With the guard's rewriting.
  Milliseconds assemble{};
  Milliseconds load{};
  /// From noticing the change until the build was ready for poll(), a draft before it included.
  Milliseconds total{};
};

/// News from a LiveProgram.
struct Reload {
  enum class Outcome {
    /// Launches now run the new build.
    swapped,
    /// The diagnostics say what is wrong. The last good build, if there is one, goes on running.
    failed,
    /// The guard stopped a kernel. The diagnostic says where and why.
    faulted,
    /// No fault: the guard stopped a draft that ran out of time or stack, and a newer build has taken
    /// over. The draft's last launches did not finish, so repeat any that set something up.
    interrupted,
    /// The edit changed no device code, so the running build goes on.
    unchanged,
    /// The NaN trap has seen a kernel make a NaN, and the diagnostic says where. The build goes on running.
    found_nan,
  };
  /// What the program did about a fault.
  enum class Recovery {
    /// It runs the last build that ran clean, so build() and the optional kernels have changed.
    went_back,
    /// There was none. build() is null and no kernel is ready until the next swap.
    paused,
    /// A newer build had taken over by then, and goes on.
    superseded,
    /// The guard stopped nothing.
    none,
  };

  Outcome outcome = Outcome::failed;
  /// The source's name.
  std::string source{};
  std::vector<Diagnostic> diagnostics{};
  /// Whether there is a build to launch now.
  bool running = false;

  Recovery recovery = Recovery::none;

  // The rest describes a swap.
  Optimization optimization = Optimization::full;
  /// The source is unchanged: a better build has taken over from its draft. `optimization` says whether it
  /// is the last.
  bool replaces_draft = false;
  /// Nothing had to be compiled.
  bool from_cache = false;
  std::vector<VariableFate> variables{};
  ReloadTimes times{};
  /// For a swap, and for a build that failed because of them. The diagnostics say the same in words.
  std::vector<LayoutChange> layout_changes{};

  /// After going back: the ranges that the next LiveProgram::checkpoint of each will restore.
  std::vector<std::string> rolled_back_ranges{};

  /// The host code in the source differs from that of the last edit which compiled. cuglow reloads device
  /// code only, so that part of the edit takes effect when the host program is rebuilt.
  bool host_code_changed = false;

  /// For a swap, and after going back.
  DraftKind draft = DraftKind::none;
  /// With `replaces_draft`: how many of the diagnostics, counted from the last, its drafts did not report.
  std::size_t new_diagnostics = 0;

  /// For each LiveGraph that could not follow this change of build, why not. Those now say needs_capture().
  std::vector<std::string> graphs_to_capture{};

  [[nodiscard]] bool swapped() const noexcept { return outcome == Outcome::swapped; }
  [[nodiscard]] bool faulted() const noexcept { return outcome == Outcome::faulted; }
};

/// For a terminal or a log: the diagnostics, then a line on the outcome. A fault is one line. There is
/// no final newline.
[[nodiscard]] std::string to_string(const Reload& reload);

/// Such as "its size changed".
[[nodiscard]] const char* to_string(VariableFate::Reason reason) noexcept;

}  // namespace cuglow
