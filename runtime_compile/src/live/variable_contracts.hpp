#pragma once

#include <cuglow/error.hpp>

#include <map>
#include <string>
#include <vector>

#include "live/build.hpp"

namespace cuglow::detail {

/// One call by which the host reaches a variable.
struct VariableAccess {
  enum class Kind {
    /// It needs a value, so a missing variable is always an error.
    read,
    /// It gets a span that it cannot write.
    inspect,
    /// It gets a span that it can write.
    expose,
    write,
  };

  Kind kind;
  /// Of the whole variable for a read or a write, and of one element for a span. A size of 0 fits anything.
  ParameterType type;

  bool operator==(const VariableAccess&) const = default;
};

/// What the host's use of variables demands of each build, so that no swap makes the host's next call throw.
class VariableContracts {
 public:
  /// Finds the variable in `build`, which may be null, and notes what this access demands of later builds.
  /// Returns null where the host has been promised no exception. Otherwise it throws not_found, size_mismatch
  /// or signature_mismatch. It allocates only for an access that is new.
  const LoadedVariable* access(const Build* build, std::string_view name, const VariableAccess& how);

  void declare(std::string_view name, Need need);
  void release(std::string_view name);
  void allow_layout_change(std::string_view name);

  /// Whether the host relies on the layout of that variable, which may be required, optional or placed.
  [[nodiscard]] bool fixes_layout(std::string_view name, bool is_placed) const;

  /// Why `build` would break a call that the host makes. With a `name`, for that variable only.
  [[nodiscard]] std::vector<Diagnostic> objections_to(const Build& build, std::string_view name = {}) const;

 private:
  struct Contract {
    /// Empty while the host has only asked for one span, which may have been a one-off.
    std::optional<Need> need{};
    /// The host has named it in LiveProgram::need_variable, so its reads count too.
    bool is_declared = false;
    /// The host has asked for a span that it can write.
    bool is_exposed = false;
    bool allows_layout_change = false;
    std::vector<VariableAccess> accesses{};
  };

  void note(std::string_view name, const VariableAccess& how);

  std::map<std::string, Contract, std::less<>> contracts_;
};

}  // namespace cuglow::detail
