#pragma once

#include <cuglow/compiler.hpp>
#include <cuglow/module.hpp>

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/headless_gl.hpp"
#include "report.hpp"

namespace cuglow::bench {

using Clock = std::chrono::steady_clock;

/// What every group of rows starts from: a GL context and a CUDA context, both current, as in an engine.
class Bench {
 public:
  Bench();
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench();

  /// A plain optimised build.
  [[nodiscard]] Module load(const std::string& source) const;
  /// PTX for this GPU, past every cache.
  [[nodiscard]] std::string compile(const std::string& source) const;
  /// Writes a file in place, in a folder that lasts for the run.
  std::filesystem::path write(std::string_view name, std::string_view text) const;
  /// Prints the table and keeps it for the JSON.
  void add(Table table);
  [[nodiscard]] const std::vector<Table>& tables() const { return tables_; }

  const tools::HeadlessGl gl;
  const Context gpu = Context::for_current_gl();
  const Stream stream{gpu};
  /// How many edits a reload's time is the median of.
  std::size_t edits = 9;

 private:
  ContextScope current_{gpu};
  std::filesystem::path folder_;
  std::vector<Table> tables_;
};

/// The text of one of the kernels or scenes that are built into this program, such as "tiny.cu".
std::string sample_kernel(std::string_view name);

/// A wrong output ends the run: no figure stands without its check.
void verify(bool correct, std::string_view what);

double median(std::vector<double> samples);
double microseconds_for(const std::function<void()>& action);

/// Each contender returns one sample. They take turns, in rotating order, so that a drift in clocks or
/// temperature falls on all alike. The result is each one's median, after a round of warming up.
std::vector<double> race(int rounds, const std::vector<std::function<double()>>& contenders);

// The groups of rows.
void frames(Bench& bench);
void images(Bench& bench);
void vulkan_frames(Bench& bench);
void conversions(Bench& bench);
void launches(Bench& bench);
void graphs(Bench& bench);
void reload_tiny(Bench& bench);
void reload_raymarcher(Bench& bench);
void reload_headers(Bench& bench);
void reload_mixed(Bench& bench);
void large_projects(Bench& bench);
void busy_editor(Bench& bench);
void frame_budget(Bench& bench);
void smoothness(Bench& bench);
void guard(Bench& bench);
void probes(Bench& bench);
void video(Bench& bench);
void unchanged_programs(Bench& bench);

// What a child process measures.
/// Milliseconds for a live program to start from the cache.
double cached_start_time(const std::filesystem::path& file);
/// Microseconds for a launch of one of the guard's workloads.
double unguarded_time(const std::string& sample);
/// Plays the unchanged program that was built from `file`, whose name says what to measure, and prints the
/// figures.
void play_unchanged_program(const std::filesystem::path& file);

}  // namespace cuglow::bench
