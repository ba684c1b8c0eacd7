// Takes variables back to how they were before a faulty build.
//
// The build that the program goes back to still holds its own copy of each variable, as it was at the swap,
// so nothing has to be saved. Only what the host has written since then is put on top.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "live/build.hpp"

namespace cuglow::detail {

class VariableRollback {
 public:
  enum class Write {
    bytes,
    initialiser,
    /// The host was given a span, so only the variable itself knows what it wrote.
    unseen,
  };

  /// Remembers the host's newest write to a variable. It allocates only for the first.
  void note(std::string_view name, Write write, std::span<const std::byte> bytes = {});
  /// Call it as `build` is swapped out.
  void leave(Build& build) { build.left_at_swap = ++swaps_; }

  /// Queues the host's later writes to `fallback`'s variables, and says what became of each.
  [[nodiscard]] std::vector<VariableFate> go_back(const StreamRef& stream, const Build& faulty,
                                                  const Build& fallback) const;

 private:
  struct Entry {
    Write write = Write::unseen;
    std::vector<std::byte> bytes{};
    /// How many swaps came before it.
    std::uint64_t swaps = 0;
  };

  /// Returns false if the write does not fit the variable.
  static bool repeat(const StreamRef& stream, const Entry& entry, const LoadedVariable* faulty,
                     const LoadedVariable& fallback);

  std::map<std::string, Entry, std::less<>> entries_;
  std::uint64_t swaps_ = 0;
};

}  // namespace cuglow::detail
