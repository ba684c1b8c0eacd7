#pragma once

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <thread>

#include "run/engine/ownership.hpp"
#include "run/engine/replacement.hpp"
#include "run/shared/plan.hpp"

namespace cuglow::run {

/// A kernel that the program has launched.
struct Sighting {
  explicit Sighting(BuiltInKernel launched, std::size_t place) : kernel(std::move(launched)), index(place) {}

  const BuiltInKernel kernel;
  /// How many were sighted before it.
  const std::size_t index;
  bool is_in_graph = false;
  /// Empty unless it is in a graph.
  std::vector<BuiltInKernel::Parameter> parameters;
  /// One for each followed file that defines it, which is mostly one or none.
  std::vector<std::shared_ptr<Replacement>> replacements;
  /// Its first launch waits for the build of a file that has already been edited. Later ones never wait.
  bool has_waited = false;
  /// Why it keeps its built-in code, until the user has been told.
  std::string excuse;
  /// Several files define it and none can be shown to be its own, so none will claim it later.
  bool is_contested = false;
  bool is_explained = false;
};

/// The message for a kernel that cannot be followed.
std::string keeps_built_in_code(const KernelName& kernel, std::string_view reason);

using Sightings = std::span<const std::shared_ptr<Sighting>>;

/// One source, with the files linked to it. It compiles the original text when that is needed, decides which
/// of the program's kernels are its own, and makes a Replacement for each module that they come in. One
/// thread at a time may use it.
class FollowedFile {
 public:
  /// `on_news` is called on other threads when advance() has something to do.
  FollowedFile(const Survey& survey, const Survey::Program& program, std::function<void()> on_news);

  [[nodiscard]] const Survey::Program& program() const { return program_; }
  /// Whether its kernels are to be replaced.
  [[nodiscard]] bool is_live() const;
  /// Whether it is live, and may define the kernel.
  [[nodiscard]] bool is_live_for(const BuiltInKernel& kernel) const;
  /// Whether advance() has decided about the kernel, or never can.
  [[nodiscard]] bool has_examined(const Sighting& sighting) const;
  [[nodiscard]] const std::vector<std::shared_ptr<Replacement>>& replacements() const {
    return replacements_;
  }

  void note_save();
  /// Does what can be done without waiting. `all` are the followed files, this one included.
  void advance(Sightings sightings, std::span<const std::unique_ptr<FollowedFile>> all,
               bool may_compile_early);
  /// Hands over the replacements that `is_doomed` picks, and starts afresh with a new list of sightings.
  void remove_replacements(const std::function<bool(const BuiltInModule&)>& is_doomed,
                           std::vector<std::shared_ptr<Replacement>>& removed);
  void cancel_compile() { compiler_ = {}; }

 private:
  void start_compile(const Device& device, std::vector<KernelName> wanted);
  void take_compile();
  [[nodiscard]] Beginning beginning() const;
  [[nodiscard]] std::vector<KernelName> missing_instances(Sightings sightings) const;
  void examine(Sighting& sighting);
  [[nodiscard]] Ownership ownership_of(const BuiltInKernel& kernel, const KernelTable::Entry& own) const;
  [[nodiscard]] std::string why_absent(const BuiltInKernel& kernel) const;
  std::shared_ptr<Replacement> replacement_for(const BuiltInModule& module);
  void explain(Sightings sightings, std::span<const std::unique_ptr<FollowedFile>> all);

  const Survey& survey_;
  const Survey::Program& program_;
  std::function<void()> on_news_;
  bool is_saved_ = false;
  /// The original text is unknown or does not compile, so what is on the disk takes its place.
  bool has_lost_original_ = false;
  bool has_failed_ = false;
  /// How many of the sightings have been decided about.
  std::size_t examined_ = 0;
  bool has_something_to_explain_ = false;

  std::shared_ptr<Contract> contract_ = std::make_shared<Contract>();
  std::shared_ptr<const Original> original_;
  std::future<OriginalResult> compiled_;
  std::jthread compiler_;
  std::vector<std::shared_ptr<Replacement>> replacements_;
};

}  // namespace cuglow::run
