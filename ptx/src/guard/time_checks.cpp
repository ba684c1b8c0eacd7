#include "guard/time_checks.hpp"

#include <cuglow/ptx/print.hpp>

#include <algorithm>
#include <cstddef>

#include "guard/layout.hpp"
#include "guard/leaving.hpp"

namespace cuglow::ptx::guarding {
namespace {

using Kind = Site::Kind;
using Afterwards = Writer::Afterwards;

// A thread looks at the time when its loops have made this many turns.
constexpr int turns_between_looks = 4096;
// The count that a kernel's loops share runs out sooner the first time. In unoptimised code so does any
// function's, or a long run of calls to short loops, which nothing inlines there, would seldom look.
constexpr int turns_before_first_look = 256;
// What a turn counts for when it sleeps or calls something that loops.
constexpr int slow_turn = 256;
// Recursion has nowhere to count, so it looks while these bits of the clock are clear.
constexpr std::uint32_t clock_bits = 0x3F800;
// One block in this many looks as it starts. All of them would queue for the same word of memory.
constexpr std::uint32_t blocks_between_looks = 256;
// These odd weights spread the blocks that look evenly over a grid of any shape.
constexpr std::uint32_t row_weight = 19, layer_weight = 361;

/// Sets %p if the time is up. The launch's serial number must be in %x, its budget in %y, and the address of
/// the module's state in %a. A timer holds the complement of a serial number, then the tick at which that
/// launch began. It starts afresh if it is another launch's, or if %p is set.
Code read_timer(bool may_run_long) {
  const std::size_t first = sizeof(std::uint64_t) * (1 + (may_run_long ? timer_count : 0));
  Code code;
  code(".reg .b32 %owner, %start, %now;");
  code("and.b32 %now, %x, {}; mad.wide.u32 %a, %now, 8, %a; not.b32 %x, %x;", timer_count - 1);
  code("ld.volatile.global.u64 %b, [%a+{}]; mov.b64 {{%owner, %start}}, %b;", first);
  code("mov.u64 %b, %globaltimer; shr.u64 %b, %b, {}; cvt.u32.u64 %now, %b;", tick_shift);
  code("setp.ne.or.u32 %p, %owner, %x, %p; mov.b64 %b, {{%x, %now}}; @%p st.volatile.global.u64 [%a+{}], %b;",
       first);
  code("sub.u32 %x, %now, %start; setp.gt.and.s32 %p, %x, %y, !%p; @!%p bra $cg_read;");
  // When a graph repeats a launch, its first block may be just about to start the timer afresh.
  code("nanosleep.u32 200000; ld.volatile.global.u64 %b, [%a+{}]; mov.b64 {{%owner, %start}}, %b;", first);
  code("sub.u32 %x, %now, %start; setp.gt.s32 %p, %x, %y; $cg_read:");
  return code;
}

/// The routine must stay a call. The assembler takes a loop with a volatile load in it for one that waits,
/// and lets the lanes of its warps drift apart, which can more than double the loop's time.
Code look(const Writer& writer, std::uint32_t site) {
  Code code = writer.prepare_call();
  code("call (%cg_x), {}, (%cg_launch); setp.eq.u32 %cg_bad, %cg_x, 0;", time_routine);
  code("{{ @%cg_bad bra $cg_in_time; {}$cg_in_time: }}", writer.stop(site).text);
  return code;
}

/// For each loop, whether a turn may take long.
std::vector<bool> slow_loops(const Writer& writer) {
  const Body& body = writer.body;
  std::vector<bool> slow(body.loops.loops.size());
  for (std::uint32_t index = 0; index < body.block_of.size(); ++index) {
    const std::uint32_t loop = body.loops.innermost[body.block_of[index]];
    if (loop == no_index) continue;
    const std::optional<Call> call = as_call(body[index]);
    const std::uint32_t callee = call ? writer.module.graph.index_of(call->callee->text()) : no_index;
    if (call ? callee == no_index || writer.module.timed[callee] : body[index].mnemonic() == "nanosleep")
      slow[loop] = true;
  }
  return slow;
}

/// The branch back stands on the line of the `for` or `while`.
Place place_of_loop(const Writer& writer, std::uint32_t loop) {
  const Body& body = writer.body;
  return writer.place_of(body.flow.blocks[body.loops.loops[loop].latches.back()].end - 1);
}

/// For each loop, the outermost timed one that holds it or is it, or no_index.
std::vector<std::uint32_t> outermost_timed_loops(const Writer& writer) {
  const std::vector<Loop>& loops = writer.body.loops.loops;
  std::vector<std::uint32_t> outermost(loops.size(), no_index);
  for (auto loop = static_cast<std::uint32_t>(loops.size()); loop-- > 0;) {
    if (loops[loop].parent != no_index) outermost[loop] = outermost[loops[loop].parent];
    if (outermost[loop] == no_index &&
        std::ranges::binary_search(writer.plan.loops.timed_blocks, loops[loop].header))
      outermost[loop] = loop;
  }
  return outermost;
}

std::uint32_t first_step_of(const Body& body, std::uint32_t block) {
  std::uint32_t first = body.flow.blocks[block].begin;
  while (first < body.flow.blocks[block].end &&
         (body[first].kind() == StatementKind::label || body[first].kind() == StatementKind::location ||
          body[first].kind() == StatementKind::directive))
    ++first;
  return first;
}

/// A loop's only branch back, or no_index.
std::uint32_t branch_back(const Body& body, std::uint32_t loop) {
  const Loop& own = body.loops.loops[loop];
  const Block& latch = body.flow.blocks[own.latches.front()];
  const bool is_plain = own.latches.size() == 1 && body[latch.end - 1].mnemonic() == "bra" &&
                        latch.successors.front() == own.header && !body.nested[latch.end - 1];
  return is_plain ? latch.end - 1 : no_index;
}

/// Sets %cg_bad when the count that a function's loops share runs out.
Code count_turn(int weight) {
  Code code;
  code("sub.s32 %cg_turns, %cg_turns, {}; setp.lt.s32 %cg_bad, %cg_turns, 0;", weight);
  return code;
}

/// This suits any cycle. It takes five instructions a turn, as the warp must come together after the branch.
void count_at_top(Writer& writer, std::uint32_t first, int weight, Code rare) {
  rare("mov.u32 %cg_turns, {};", turns_between_looks);
  writer.check_before(first, nullptr, count_turn(weight), rare, Afterwards::resume);
}

/// The innermost loop of a nest often makes a single turn, above all once the compiler has unrolled it. It
/// then costs nothing to count only when it goes round again.
void count_on_way_back(Writer& writer, std::uint32_t branch, const Code& rare) {
  const std::string_view top = writer.body[branch].operands().front().text();
  Code detour = count_turn(1);
  detour("@!%cg_bad bra {};", top);
  detour += rare;
  detour("mov.u32 %cg_turns, {}; bra {};", turns_between_looks, top);
  writer.divert(branch, detour);
}

/// Leaves the loop when its count runs out, looks, and enters it again. That takes two instructions a turn.
/// The count starts afresh on entry, so that a warp's lanes leave together, and so it suits only an outermost
/// loop.
void count_in_laps(Writer& writer, std::uint32_t loop, std::uint32_t branch, int weight, Code rare) {
  const Body& body = writer.body;
  const std::string_view label = body[body.flow.blocks[body.loops.loops[loop].header].begin].text();
  writer.rewriter.replace(
      label, fmt::format("$cg_lap_{}: mov.u32 %cg_lap, {};\n{}", loop, turns_between_looks, label));
  Code count;
  count("sub.s32 %cg_lap, %cg_lap, {};", weight);
  if (const Operand* const goes_on = body[branch].predicate()) {
    count("setp.ge.and.s32 %cg_bad, %cg_lap, 0, {};", print(*goes_on));
  } else {
    count("setp.ge.s32 %cg_bad, %cg_lap, 0;");
  }
  count("@%cg_bad bra {};", body[branch].operands().front().text());
  writer.insert_before(branch, count);
  rare("bra $cg_lap_{};", loop);
  writer.divert(branch, rare);
}

}  // namespace

Code time_body(const ModulePlan& plan) {
  Code code;
  code("mov.u64 %a, {}; ld.volatile.global.u32 %x, [%a]; setp.ne.u32 %p, %x, 0;", state_variable);
  code += leave_if(plan, "%p");
  code("ld.u32 %x, [%cg_launch+{}]; ld.u32 %y, [%cg_launch+{}];", offsetof(LaunchHeader, serial),
       offsetof(LaunchHeader, budget_ticks));
  code += read_timer(true);
  code("selp.u32 %is_late, 1, 0, %p; ret;");
  return code;
}

// The look is written out here because one more function would slow the assembling of every small draft.
void time_blocks(Writer& writer) {
  Code is_due;
  is_due(".reg .b32 %cg_running, %cg_pick;");
  is_due("mov.u64 %cg_a, {}; ld.global.u32 %cg_running, [%cg_a];", state_variable);
  is_due("mov.u32 %cg_x, %ctaid.x; mov.u32 %cg_y, %ctaid.y; mov.u32 %cg_z, %ctaid.z;");
  is_due("mad.lo.u32 %cg_pick, %cg_y, {}, %cg_x;", row_weight);
  is_due("mad.lo.u32 %cg_pick, %cg_z, {}, %cg_pick;", layer_weight);
  // The word is all ones or all zeros, so the assembler makes one instruction of these four.
  is_due("not.b32 %cg_running, %cg_running; and.b32 %cg_pick, %cg_pick, %cg_running;");
  is_due("and.b32 %cg_pick, %cg_pick, {}; setp.eq.u32 %cg_bad, %cg_pick, 0;", blocks_between_looks - 1);

  Code rare;
  rare("{{ .reg .pred %p; .reg .b32 %x, %y; .reg .b64 %a, %b; setp.eq.u32 %p, %cg_running, 0; @%p exit;");
  // Most blocks read a cached copy of the word. Storing it again updates this multiprocessor's copy.
  rare("mov.u64 %a, %cg_a; ld.volatile.global.u32 %x, [%a]; setp.ne.u32 %p, %x, 0;");
  rare("@%p st.global.u32 [%a], %x; @%p exit;");
  // A graph repeats a launch with the same serial number, so the first block always starts the timer.
  rare("or.b32 %x, %cg_x, %cg_y; or.b32 %x, %x, %cg_z; setp.eq.u32 %p, %x, 0;");
  rare += writer.read_launch("u32", "%x", offsetof(LaunchHeader, serial));
  rare += writer.read_launch("u32", "%y", offsetof(LaunchHeader, budget_ticks));
  rare += read_timer(writer.module.timed[writer.index]);
  const std::uint32_t site = writer.add({Kind::grid_time});
  rare("@!%p bra $cg_in_time; {}$cg_in_time: }}", writer.stop(site).text);
  writer.check_before(writer.plan.entry, nullptr, is_due, rare, Afterwards::resume);
}

void time_loops(Writer& writer) {
  const Body& body = writer.body;
  Code start;
  start("mov.u32 %cg_turns, {};",
        writer.kernel || writer.module.settings.compact ? turns_before_first_look : turns_between_looks);
  writer.insert_before(writer.plan.entry, start);

  const std::vector<bool> slow = slow_loops(writer);
  const std::vector<std::uint32_t> outermost = outermost_timed_loops(writer);
  std::vector<bool> holds_loops(body.loops.loops.size());
  for (const Loop& loop : body.loops.loops) {
    if (loop.parent != no_index) holds_loops[loop.parent] = true;
  }
  for (const std::uint32_t timed : writer.plan.loops.timed_blocks) {
    const std::uint32_t loop = body.loops.innermost[timed];
    const bool is_natural = loop != no_index && body.loops.loops[loop].header == timed;
    const std::uint32_t first = first_step_of(body, timed);
    Site site{Kind::time, is_natural ? place_of_loop(writer, loop) : writer.place_of(first)};
    if (loop != no_index && outermost[loop] != no_index)
      site.outermost_loop = place_of_loop(writer, outermost[loop]);
    const Code rare = look(writer, writer.add(std::move(site)));
    const int weight = !is_natural || slow[loop] ? slow_turn : 1;
    const bool is_plain =
        is_natural && !writer.module.settings.compact && body.loops.irreducible_edges.empty();
    const std::uint32_t branch = is_plain ? branch_back(body, loop) : no_index;
    if (branch != no_index && body.loops.loops[loop].depth == 1 && body.is_entered_from_above(loop)) {
      count_in_laps(writer, loop, branch, weight, rare);
    } else if (branch != no_index && body.loops.loops[loop].depth > 1 && !holds_loops[loop] && weight == 1) {
      count_on_way_back(writer, branch, rare);
    } else {
      count_at_top(writer, first, weight, rare);
    }
  }
}

void time_recursion(Writer& writer) {
  const std::uint32_t entry = writer.plan.entry;
  Code is_due;
  is_due("mov.u32 %cg_x, %clock; and.b32 %cg_x, %cg_x, {}; setp.eq.u32 %cg_bad, %cg_x, 0;", clock_bits);
  writer.check_before(entry, nullptr, is_due, look(writer, writer.add({Kind::time, writer.place_of(entry)})),
                      Afterwards::resume);
}

}  // namespace cuglow::ptx::guarding
