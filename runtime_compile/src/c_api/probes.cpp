#include <cuglow/c/probes.h>

#include "build_arguments.hpp"
#include "held_result.hpp"
#include "scene.hpp"

using namespace cuglow;
using namespace cuglow::c_api;

namespace {

void hold_profile(HeldResult<cuglow_profile>& held, LiveProgram& program) {
  const Profile& profile = held.keep(program.take_profile());
  std::vector<cuglow_line_profile> lines;
  lines.reserve(profile.lines.size());
  for (const LineProfile& each : profile.lines) {
    lines.push_back({each.file.c_str(), each.line, each.count, each.warp_count, each.sectors,
                     each.needed_sectors, each.shared_accesses, each.bank_conflicts});
  }
  held.set_list(held.lines, held.line_count, std::move(lines));
  held.set_list(held.findings, held.finding_count, diagnostic_views(profile.findings));
  held.costs = profile.costs.data();
  held.width = profile.width;
  held.height = profile.height;
}

void hold_watched(HeldResult<cuglow_watched>& held, LiveProgram& program) {
  const Watched& watched = held.keep(program.take_watched());
  std::vector<cuglow_print> prints;
  prints.reserve(watched.prints.size());
  for (const Watched::Print& each : watched.prints)
    prints.push_back({each.file.c_str(), each.line, each.text.c_str()});
  held.set_list(held.prints, held.print_count, std::move(prints));
  held.is_cut_short = watched.is_cut_short;
}

}  // namespace

Probes c_api::read_probes(unsigned bits) {
  if (bits > (CUGLOW_PROBE_NAN | CUGLOW_PROBE_PROFILE | CUGLOW_PROBE_WATCH))
    refuse("probes", "has a bit that is no cuglow_probe");
  return {.trap_nan = (bits & CUGLOW_PROBE_NAN) != 0,
          .profile = (bits & CUGLOW_PROBE_PROFILE) != 0,
          .watch = (bits & CUGLOW_PROBE_WATCH) != 0};
}

cuglow_status cuglow_program_set_probes(cuglow_program* program, unsigned probes) {
  return guarded([&] { CUGLOW_GIVEN(program)->object.set_probes(read_probes(probes)); });
}

cuglow_status cuglow_program_rearm_nan_trap(cuglow_program* program) {
  return guarded([&] { CUGLOW_GIVEN(program)->object.rearm_nan_trap(); });
}

cuglow_status cuglow_program_map_costs(cuglow_program* program, int width, int height) {
  return guarded([&] { CUGLOW_GIVEN(program)->object.map_costs(width, height); });
}

cuglow_status cuglow_program_take_profile(cuglow_program* program, const cuglow_profile** profile) {
  return create_result(profile, [&](auto& held) { hold_profile(held, CUGLOW_GIVEN(program)->object); });
}

void cuglow_profile_destroy(const cuglow_profile* profile) { destroy_result(profile); }

cuglow_status cuglow_program_watch_thread(cuglow_program* program, const unsigned* position) {
  return guarded([&] {
    CUGLOW_GIVEN(program)->object.watch_thread(
        position ? std::optional{std::array{position[0], position[1], position[2]}} : std::nullopt);
  });
}

cuglow_status cuglow_program_take_watched(cuglow_program* program, const cuglow_watched** watched) {
  return create_result(watched, [&](auto& held) { hold_watched(held, CUGLOW_GIVEN(program)->object); });
}

void cuglow_watched_destroy(const cuglow_watched* watched) { destroy_result(watched); }

cuglow_status cuglow_scene_set_probes(cuglow_scene* scene, unsigned probes) {
  return guarded([&] { CUGLOW_GIVEN(scene)->object.program().set_probes(read_probes(probes)); });
}

cuglow_status cuglow_scene_map_costs(cuglow_scene* scene, int width, int height) {
  return guarded([&] { CUGLOW_GIVEN(scene)->object.program().map_costs(width, height); });
}

cuglow_status cuglow_scene_take_profile(cuglow_scene* scene, const cuglow_profile** profile) {
  return create_result(profile,
                       [&](auto& held) { hold_profile(held, CUGLOW_GIVEN(scene)->object.program()); });
}

cuglow_status cuglow_scene_watch_pixel(cuglow_scene* scene, const int* pixel) {
  return guarded([&] {
    CUGLOW_GIVEN(scene)->object.watch_pixel(pixel ? std::optional{std::array{pixel[0], pixel[1]}}
                                                  : std::nullopt);
  });
}

cuglow_status cuglow_scene_take_watched(cuglow_scene* scene, const cuglow_watched** watched) {
  return create_result(watched,
                       [&](auto& held) { hold_watched(held, CUGLOW_GIVEN(scene)->object.program()); });
}
