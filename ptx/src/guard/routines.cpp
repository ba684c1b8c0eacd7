#include "guard/routines.hpp"

#include <cstddef>

#include "guard/barriers.hpp"
#include "guard/layout.hpp"
#include "guard/leaving.hpp"
#include "guard/lookup.hpp"
#include "guard/time_checks.hpp"

namespace cuglow::ptx::guarding {
namespace {

std::vector<std::string_view> carried_words(const ModulePlan& plan) {
  std::vector<std::string_view> names{"%cg_caller"};
  if (any(plan.looks_up)) names.emplace_back("%cg_links");
  if (plan.has_shared) names.emplace_back("%cg_shared");
  if (any(plan.recurses)) names.emplace_back("%cg_floor");
  return names;
}

// Assembling this is most of what the guard adds to a small draft's reload, so it is written to be short.
Code stop_body(const ModulePlan& plan) {
  constexpr auto head = static_cast<int>(offsetof(FaultRecord, launch));
  Code code;
  code(".reg .b32 %z, %window;");
  code("ld.volatile.global.u32 %x, [{}]; setp.ne.u32 %p, %x, 0;", state_variable);
  code += leave_if(plan, "%p");
  code("atom.global.exch.b32 %x, [{}], -1; setp.ne.u32 %p, %x, 0;", state_variable);
  code += leave_if(plan, "%p");
  code("ld.u64 %a, [%cg_launch+{}];", offsetof(LaunchHeader, record));
  code("st.volatile.global.v2.u32 [%a+{}], {{%site, %cg_caller}};", offsetof(FaultRecord, site));
  code("st.volatile.global.v2.u64 [%a+{}], {{%value, %extra}};", offsetof(FaultRecord, value));
  code("isspacep.shared %p, %value; selp.u32 %window, 1, 0, %p;");
  code("isspacep.local %p, %value; selp.u32 %window, 2, %window, %p;");
  code("mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %z, %tid.z;");
  code("st.volatile.global.v4.u32 [%a+{}], {{%x, %y, %z, %window}};", offsetof(FaultRecord, thread));
  code("mov.u32 %x, %ctaid.x; mov.u32 %y, %ctaid.y; mov.u32 %z, %ctaid.z;");
  code("st.volatile.global.v4.u32 [%a+{}], {{%x, %y, %z, 0}};", offsetof(FaultRecord, block));

  // From the last word down, it copies the hidden parameter and sums the record; %b is negative in the head.
  code("ld.s32 %b, [%cg_launch+{}]; mov.u64 %d, 1;", offsetof(LaunchHeader, parameter_bytes));
  code("$word: .pragma \"nounroll\";");
  code("sub.u64 %b, %b, 4; setp.ge.s64 %p, %b, 0; add.u64 %c, %cg_launch, %b; @%p ld.u32 %x, [%c];");
  code("add.u64 %c, %a, %b; @%p st.volatile.global.u32 [%c+{}], %x;", head);
  code("ld.volatile.global.u32 %x, [%c+{}]; mad.wide.u32 %d, %x, 1, %d;", head);
  code("setp.ne.s64 %p, %b, {}; @%p bra $word;", static_cast<int>(sizeof(FaultRecord::seal)) - head);
  code("st.volatile.global.u64 [%a+{}], %d;", offsetof(FaultRecord, seal));
  code += leave(plan);
  return code;
}

// The barriers' variable holds 8 bytes for each barrier, then a mask of the warps that have exited, then for
// each warp a count of its lanes that have. A barrier has 16 bits that count the threads that have arrived,
// 16 that count its completions, and a mask of the warps that have arrived.
constexpr std::uint32_t departed_warps_offset = 8 * barrier_count;
constexpr std::uint32_t departed_lanes_offset = departed_warps_offset + 8;
constexpr std::uint32_t most_warps = 32;

/// Declares and sets %warp, its bit %own, and the block's size %all.
Code find_own_warp() {
  Code code;
  code(".reg .b32 %warp, %own, %all;");
  code(
      "mov.u32 %warp, %tid.z; mov.u32 %all, %ntid.y; mov.u32 %x, %tid.y; mad.lo.u32 %warp, %warp, %all, %x;");
  code("mov.u32 %y, %ntid.x; mov.u32 %x, %tid.x; mad.lo.u32 %warp, %warp, %y, %x; shr.u32 %warp, %warp, 5;");
  code("mov.u32 %x, %ntid.z; mul.lo.u32 %all, %all, %y; mul.lo.u32 %all, %all, %x; shl.b32 %own, 1, %warp;");
  return code;
}

// One lane acts for each warp.
Code barrier_body(const ModulePlan& plan) {
  Code code = find_own_warp();
  code(".reg .b32 %word, %seen, %arrived, %turns, %needed;");
  code("membar.cta; mov.pred %p, 1; vote.sync.ballot.b32 %x, %p, -1;");
  code("mov.u32 %y, %lanemask_lt; and.b32 %x, %x, %y; setp.ne.u32 %p, %x, 0; @%p bra $done;");
  code("mov.u32 %word, {}; mad.lo.u32 %word, %barrier, 8, %word;", barriers_variable);
  code("setp.eq.u32 %p, %threads, 0; selp.u32 %needed, %all, %threads, %p;");

  code("$arrive: ld.volatile.shared.u64 %a, [%word]; mov.b64 {{%seen, %arrived}}, %a;");
  code("add.u32 %y, %seen, 32; or.b32 %arrived, %arrived, %own; and.b32 %x, %y, 0xFFFF;");
  code("setp.ge.u32 %p, %x, %needed; @%p or.b32 %y, %seen, 0xFFFF; @%p add.u32 %y, %y, 1;");
  code("@%p mov.u32 %arrived, 0; mov.b64 %b, {{%y, %arrived}};");
  code("atom.shared.cas.b64 %b, [%word], %a, %b; setp.ne.u64 %p, %a, %b; @%p bra $arrive;");
  code("setp.eq.u32 %p, %waits, 0; @%p bra $done; mov.u32 %turns, 0;");

  code("$wait: ld.volatile.shared.u64 %a, [%word]; mov.b64 {{%y, %arrived}}, %a;");
  code("xor.b32 %x, %y, %seen; setp.gt.u32 %p, %x, 0xFFFF; @%p bra $done;");
  if (plan.reports_departures) {
    // A barrier for the whole block is also complete when each warp has either arrived or exited.
    code("ld.volatile.shared.u32 %x, [{}+{}]; or.b32 %x, %x, %arrived;", barriers_variable,
         departed_warps_offset);
    code(
        "popc.b32 %x, %x; shl.b32 %x, %x, 5; setp.ge.u32 %p, %x, %all; setp.eq.and.u32 %p, %threads, 0, %p;");
    code("or.b32 %y, %y, 0xFFFF; add.u32 %y, %y, 1; cvt.u64.u32 %b, %y;");
    code("@%p atom.shared.cas.b64 %b, [%word], %a, %b;");
  }
  code("add.u32 %turns, %turns, 1; and.b32 %x, %turns, 1023; setp.eq.u32 %p, %x, 0;");
  code("@!%p bra $wait; call (%x), {}, (%cg_launch); setp.eq.u32 %p, %x, 0; @%p bra $wait;", time_routine);
  code("call {}, (%site, 0, 0, {}); exit;", stop_routine, carried_arguments(plan));
  code("$done: bar.warp.sync -1; membar.cta; ret;");
  return code;
}

Code departure_body() {
  Code code = find_own_warp();
  code("membar.cta; mov.u32 %x, {}; mad.lo.u32 %x, %warp, 4, %x;", barriers_variable);
  code("atom.shared.add.u32 %x, [%x+{}], 1; add.u32 %x, %x, 1;", departed_lanes_offset);
  // The block's last warp may have fewer than 32 lanes.
  code("shl.b32 %y, %warp, 5; sub.u32 %y, %all, %y; min.u32 %y, %y, 32; setp.eq.u32 %p, %x, %y;");
  code("@%p red.shared.or.b32 [{}+{}], %own; ret;", barriers_variable, departed_warps_offset);
  return code;
}

// The heap's record is the complement of its lowest address, then its highest end, so that zeros hold
// nothing.
Code malloc_body() {
  Code code;
  code("ld.param.u64 %b, [size];");
  code(
      "{{ .param .b64 in; .param .b64 out; st.param.b64 [in], %b; call (out), malloc, (in); ld.param.b64 %a, "
      "[out]; }}");
  code("setp.eq.u64 %p, %a, 0; @%p bra $done; ld.u64 %d, [%cg_launch+{}];", offsetof(LaunchHeader, heap));
  code(
      "not.b64 %c, %a; red.global.max.u64 [%d], %c; add.u64 %c, %a, %b; red.global.max.u64 [%d+8], %c; "
      "membar.gl;");
  code("$done: st.param.b64 [block], %a; ret;");
  return code;
}

Code family_body(const ModulePlan& plan, const std::vector<std::uint32_t>& family) {
  Code code;
  for (const std::uint32_t member : family)
    code("mov.u64 %a, {}; setp.eq.u64 %p, %a, %value; @%p ret;", plan.graph.functions[member]->name);
  code("call {}, (%site, %value, 0, {}); exit;", stop_routine, carried_arguments(plan));
  return code;
}

}  // namespace

std::string family_routine(std::uint32_t family) { return fmt::format("__cuglow_family_{}", family); }

std::uint32_t barriers_bytes(const ModulePlan& plan) {
  return plan.reports_departures ? departed_lanes_offset + 4 * most_warps : departed_warps_offset;
}

std::string carried_arguments(const ModulePlan& plan, std::string_view caller) {
  std::vector<std::string_view> words = carried_words(plan);
  words.front() = caller;
  return fmt::format("%cg_launch, {}", fmt::join(words, ", "));
}

std::string carried_parameters(const ModulePlan& plan, bool named) {
  std::string text = named ? ".reg .b64 %cg_launch" : ".reg .b64 _";
  for (const std::string_view word : carried_words(plan))
    text += fmt::format(", .reg .b32 {}", named ? word : "_");
  return text;
}

Code shared_bounds(const ModulePlan& plan, std::string_view start, std::string_view size) {
  Code code;
  if (plan.uses_reserved_shared) {
    // The reserved memory lies after the block's own on sm_80 to sm_89, and before it from sm_90 on, so the
    // bounds take in both. The top byte of an address is the block's rank in its cluster.
    code("{{ .reg .b32 %cg_edge; and.b32 {0}, %cg_shared, 0xFFFFFF; add.u32 {1}, {1}, {0};", start, size);
    constexpr std::string_view read_edge = "and.b32 %cg_edge, %cg_edge, 0xFFFFFF;";
    code("mov.u32 %cg_edge, %reserved_smem_offset_begin; {0} min.u32 {1}, {1}, %cg_edge;", read_edge, start);
    for (const char* const edge : {"end", "cap"})
      code("mov.u32 %cg_edge, %reserved_smem_offset_{0}; {1} max.u32 {2}, {2}, %cg_edge;", edge, read_edge,
           size);
    code("sub.u32 {1}, {1}, {0}; and.b32 %cg_edge, %cg_shared, 0xFF000000; or.b32 {0}, {0}, %cg_edge; }}",
         start, size);
  } else {
    code("mov.u32 {}, %cg_shared;", start);
  }
  return code;
}

Routines routines_for(const ModulePlan& plan) {
  Code declarations;
  std::string definitions;
  const auto add = [&](const std::string& head, const Code& body) {
    declarations("{};", head);
    definitions +=
        fmt::format("\n{}\n{{\n\t.reg .pred %p; .reg .b32 %x, %y; .reg .b64 %a, %b, %c, %d;\n\t{}\n}}\n",
                    head, body.text);
  };
  const auto define = [&](std::string_view name, std::string_view parameters, const Code& body,
                          std::string_view result = "") {
    add(fmt::format(".func {}{}({}, {})", result, name, parameters, carried_parameters(plan)), body);
  };
  declarations("\n\t.global .align 8 .b8 {}[{}];", state_variable,
               (1 + timer_sets * timer_count) * sizeof(std::uint64_t));
  if (plan.has_shared)
    declarations(".extern .shared .align {} .b8 {}[];", plan.shared_alignment, dynamic_shared_variable);
  define(stop_routine, ".reg .b32 %site, .reg .b64 %value, .reg .b64 %extra", stop_body(plan));
  if (any(plan.looks_up)) {
    define(lookup_routine,
           ".reg .b32 %site, .reg .b64 %value, .reg .b32 %offset, .reg .b64 %size, .reg .b32 %mask, .reg "
           ".b32 %reach",
           lookup_body(plan));
  }
  if (any(plan.timed))
    add(fmt::format(".func (.reg .b32 %is_late) {}(.reg .b64 %cg_launch)", time_routine), time_body(plan));
  if (any(plan.counts_barriers)) {
    declarations(".shared .align 8 .b8 {}[{}];", barriers_variable, barriers_bytes(plan));
    define(barrier_routine, ".reg .b32 %site, .reg .b32 %barrier, .reg .b32 %threads, .reg .b32 %waits",
           barrier_body(plan));
  }
  if (plan.reports_departures) define(departure_routine, ".reg .b32 %site", departure_body());
  if (plan.allocates) define(malloc_routine, ".param .b64 size", malloc_body(), "(.param .b64 block) ");
  for (std::uint32_t family = 0; !plan.graph.family_of.empty() && family < plan.graph.families.size();
       ++family)
    define(family_routine(family), ".reg .b32 %site, .reg .b64 %value",
           family_body(plan, plan.graph.families[family]));
  return {std::move(declarations.text), std::move(definitions)};
}

}  // namespace cuglow::ptx::guarding
