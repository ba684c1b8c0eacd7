#pragma once

#include <cuglow/live_program.hpp>

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "run/engine/built_in.hpp"
#include "run/engine/original.hpp"

namespace cuglow::run {

/// Makes the variables of a LiveProgram the very ones of the built-in module. Nothing is ever copied, so the
/// program's host code and its other kernels see one value.
class SharedVariables {
 public:
  /// `file_names` are those of the source and then of the files linked to it, such as "main.cu".
  SharedVariables(BuiltInModule module, std::vector<std::string> file_names);

  /// Places each variable of the build that `swap` brought in and earlier builds lacked. Returns why the
  /// build must not run, if one of them does not fit.
  std::optional<std::string> share(LiveProgram& program, const Reload& swap, const Original& original);

  /// Those that the original uses, but that were not found in the built-in module.
  [[nodiscard]] const std::vector<std::string>& unshared() const { return unshared_; }

 private:
  enum class Search { quick, thorough };

  std::optional<Memory> find(std::string_view symbol, const ptx::Module& ptx, Search search);
  [[nodiscard]] std::optional<Memory> find_in_known_files(const std::string& symbol,
                                                          std::optional<std::size_t> only_file) const;
  void allow_literals(const ptx::Module& ptx, const ptx::Variable& variable, Memory memory) const;

  BuiltInModule module_;
  std::vector<std::string> file_names_;
  std::optional<std::vector<std::string>> kernel_symbols_;
  std::set<std::string> file_ids_;
  bool has_searched_process_ = false;
  /// By plain name: placed, or known not to be in the module.
  std::set<std::string> decided_;
  std::vector<std::string> unshared_;
};

}  // namespace cuglow::run
