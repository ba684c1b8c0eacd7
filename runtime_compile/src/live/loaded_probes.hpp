#pragma once

#include <cuglow/memory.hpp>
#include <cuglow/module.hpp>
#include <cuglow/ptx/probes.hpp>

namespace cuglow::detail {

/// What the host has pointed the probes at.
struct ProbeAim {
  std::uint32_t width = 0, height = 0;
  std::optional<std::array<unsigned, 3>> thread{};

  bool operator==(const ProbeAim&) const = default;
};

/// The probes of one loaded module, and the memory that they write. Each `stream` must come after the
/// module's earlier launches, and before its later ones.
class LoadedProbes {
 public:
  LoadedProbes(const ContextRef& context, const Module& module, ptx::ProbeMap map);

  /// It waits for the stream only if the size has changed.
  void aim(const StreamRef& stream, const ProbeAim& aim);

  /// A NaN that has not been handed over yet. It never waits.
  [[nodiscard]] std::optional<ptx::Remark> take_nan();
  void rearm(const StreamRef& stream);

  // These wait for the stream, and start the counts or the log again.
  [[nodiscard]] ptx::ProfileReading take_profile(const StreamRef& stream);
  [[nodiscard]] std::vector<std::uint32_t> take_costs(const StreamRef& stream);
  [[nodiscard]] ptx::WatchReading take_log(const StreamRef& stream);

 private:
  ptx::ProbeMap map_;
  // The module's variables. The last two are empty without their probe.
  DeviceSpan<std::byte> state_;
  DeviceSpan<std::uint64_t> counters_;
  DeviceSpan<std::uint32_t> log_;

  PinnedBuffer<std::byte> nan_record_;
  bool has_told_of_nan_ = false;
  DeviceBuffer<std::uint32_t> costs_;
};

}  // namespace cuglow::detail
