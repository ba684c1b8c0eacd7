#pragma once

// What is asked of the compiler for one file, and what comes back.

#include <memory>
#include <optional>

#include "file_store.hpp"
#include "options.hpp"
#include "source/fingerprint.hpp"
#include "tier.hpp"

namespace cuglow::compiler {

enum class Effort {
  /// Takes a result from the cache, and otherwise only finds the inputs.
  look_up,
  /// Readies the compiler for the next edit at this tier, and gives no result.
  warm_up,
  compile,
};

struct Task {
  const Source& source;
  /// Of the source.
  std::string text;
  SettledOptions options;
  std::shared_ptr<FileStore> files;
  Tier tier = Tier::full;
  Effort effort = Effort::compile;
  std::stop_token stop{};
};

struct Compiled : Compilation {
  /// Known for a mixed file even when a look-up finds nothing.
  std::optional<detail::Fingerprint> fingerprint{};
  /// For each function in the PTX whose body is host code: the errors to give if a kernel calls it.
  std::map<std::string, std::vector<Diagnostic>> host_functions{};
};

inline CompileTimes& operator+=(CompileTimes& total, const CompileTimes& more) {
  total.read += more.read;
  total.cache += more.cache;
  total.precompile += more.precompile;
  total.compile += more.compile;
  return total;
}

}  // namespace cuglow::compiler
