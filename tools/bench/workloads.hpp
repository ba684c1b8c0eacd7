#pragma once

#include <cuglow/live_program.hpp>

#include <memory>
#include <optional>
#include <string>

namespace cuglow::bench {

/// An optimised build of a sample kernel, with its data.
class Workload {
 public:
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  /// Microseconds for each.
  double time_launches(int count);
  /// The same, without waiting for the kernels.
  double time_host(int count);
  /// Waits for the build that has them.
  void set_probes(Probes probes);
  /// What the last launch wrote. It is first compared with the host's result, where the host has one.
  [[nodiscard]] virtual std::vector<std::byte> verified_output() const = 0;

 protected:
  Workload(const StreamRef& on, const std::string& sample, const std::optional<GuardOptions>& guard);
  Workload(const StreamRef& on, const Source& source, const std::optional<GuardOptions>& guard);

  StreamRef stream;
  LiveProgram program;

 private:
  virtual void launch() = 0;
};

/// `sample` is "raymarcher.cu", "blur.cu", "neighbours.cu", "reduction.cu" or "matrix_product.cu".
std::unique_ptr<Workload> make_workload(const StreamRef& stream, const std::string& sample,
                                        const std::optional<GuardOptions>& guard);

/// A kernel whose threads each follow other pointers from a table. They lead to `used` buffers, and the
/// program has `declared` ranges, which is at least as many and at most 10,000.
std::unique_ptr<Workload> make_table_gather(const StreamRef& stream, std::size_t used, std::size_t declared,
                                            const std::optional<GuardOptions>& guard);

}  // namespace cuglow::bench
