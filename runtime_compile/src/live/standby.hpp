#pragma once

// Most edits change one number. So while a program is idle it makes a *standby build* of the running source:
// optimised code that reads the numbers from a table. An edit that changes only those needs no compile.

#include <mutex>

#include "compiler/program_compiler.hpp"
#include "live/backend.hpp"

namespace cuglow::detail {

/// Makes a program's standby build, and holds it loaded until the Program takes it. Any thread.
class Standby {
 public:
  explicit Standby(const Backend& backend) : backend_(backend) {}

  /// Makes one for this source, unless the present one can show it. If none can be made there is none.
  /// Returns the build that it has replaced, which the caller unloads.
  [[nodiscard]] std::unique_ptr<Build> renew(const OptimisedBuild& optimised, const std::stop_token& stop);
  /// Loads another copy if the last was taken. That one is unloaded when the optimised build replaces it.
  void reload() noexcept;

  /// Null unless a build is waiting to be taken.
  [[nodiscard]] std::shared_ptr<const NumberTable> table();
  /// Null unless the waiting build has this table.
  std::unique_ptr<Build> take(const NumberTable& table);

 private:
  /// All that it takes to load a copy.
  struct Image {
    std::shared_ptr<const NumberTable> table;
    std::string ptx;
    std::optional<ptx::GuardedModule> guarded;
    Assembly assembly;
    std::map<std::string, std::string> lowered_names;
    std::shared_ptr<const ptx::Reflection> types;
  };

  class Maker;

  [[nodiscard]] std::unique_ptr<Build> load(const Image& image) const;

  const Backend& backend_;
  /// The program's own compiler would take the rewritten headers for edits, and stop precompiling them.
  compiler::ProgramCompiler compiler_;
  std::mutex mutex_;
  std::shared_ptr<const Image> image_;
  std::unique_ptr<Build> waiting_;
};

}  // namespace cuglow::detail
