#include "run/race_checker.hpp"

#include <algorithm>

#include "run/state.hpp"

namespace cuglow::ptx::execute {

RaceChecker::RaceChecker(std::uint32_t shared_bytes, std::uint32_t warps)
    : bytes_(shared_bytes), clocks_(warps) {}

bool RaceChecker::races(const Touch& earlier, const Touch& later) const {
  if (earlier.time == 0 || earlier.thread == later.thread || (earlier.is_deliberate && later.is_deliberate))
    return false;
  const WarpClock& clock = clocks_[later.thread / warp_size];
  const std::uint32_t warp = earlier.thread / warp_size;
  if (earlier.time < clock.warps[warp]) return false;
  return warp != later.thread / warp_size ||
         earlier.time >= clock.lanes[later.thread % warp_size][earlier.thread % warp_size];
}

std::optional<RaceChecker::Touch> RaceChecker::touch(Touch access, std::uint32_t offset, std::uint32_t size,
                                                     bool keeps_value) {
  access.time = clocks_[access.thread / warp_size].now;
  for (History& history : std::span{bytes_}.subspan(offset, size)) {
    if (!keeps_value && races(history.write, access)) return history.write;
    if (!access.writes) {
      if (history.reads[0].thread != access.thread) history.reads[1] = history.reads[0];
      history.reads[0] = access;
      continue;
    }
    for (const Touch& read : history.reads) {
      if (races(read, access)) return read;
    }
    history.write = access;
  }
  return std::nullopt;
}

void RaceChecker::synchronise_lanes(std::uint32_t warp, LaneMask lanes) {
  WarpClock& clock = clocks_[warp];
  Times known{};
  for_each_lane(lanes, [&](unsigned lane) {
    for (unsigned other = 0; other < warp_size; ++other)
      known[other] = std::max(known[other], clock.lanes[lane][other]);
  });
  ++clock.now;
  for_each_lane(lanes, [&](unsigned lane) { known[lane] = clock.now; });
  for_each_lane(lanes, [&](unsigned lane) { clock.lanes[lane] = known; });
}

void RaceChecker::announce(std::uint32_t warp, Times& times) {
  for (unsigned other = 0; other < warp_size; ++other)
    times[other] = std::max(times[other], clocks_[warp].warps[other]);
  times[warp] = ++clocks_[warp].now;
}

void RaceChecker::adopt(std::uint32_t warp, const Times& times) {
  Times& known = clocks_[warp].warps;
  for (unsigned other = 0; other < warp_size; ++other) known[other] = std::max(known[other], times[other]);
}

void RaceChecker::synchronise_warps(std::uint32_t arrived, std::uint32_t waiting) {
  Times times{};
  for_each_lane(arrived, [&](unsigned warp) { announce(warp, times); });
  for_each_lane(waiting, [&](unsigned warp) { adopt(warp, times); });
}

void RaceChecker::publish(std::uint32_t warp) { announce(warp, published_); }

void RaceChecker::learn(std::uint32_t warp) { adopt(warp, published_); }

}  // namespace cuglow::ptx::execute
