#include "guard/function_guard.hpp"

#include <cuglow/ptx/detail/guard_launch.hpp>

#include <algorithm>
#include <cstddef>

#include "guard/memory_tests.hpp"

namespace cuglow::ptx::guarding {
namespace {

using Kind = Site::Kind;
using Afterwards = Writer::Afterwards;

// A thread looks at the time when its loops have made this many turns.
constexpr int turns_between_looks = 4096;
// A kernel's first look comes sooner, or a vast grid of brief threads would never make one. In unoptimised
// code so does any function's, since nothing is inlined into the kernel.
constexpr int turns_before_first_look = 256;
// What a turn counts for when it sleeps or calls something that loops.
constexpr int slow_turn = 256;
// Recursion has nowhere to count, so it looks while these bits of the clock are clear.
constexpr std::uint32_t clock_bits = 0x3F800;

void declare_registers(Writer& writer) {
  Code code{"\n\t"};
  code(".reg .pred %cg_bad, %cg_active;");
  code(".reg .b32 %cg_x, %cg_y, %cg_z, %cg_turns{};",
       writer.kernel ? ", %cg_caller, %cg_links, %cg_shared, %cg_floor" : "");
  code(".reg .b64 %cg_a, %cg_b, %cg_c, %cg_origin{};", writer.kernel ? ", %cg_launch" : "");
  writer.rewriter.insert_after(writer.body.function.body_text.substr(0, 1), code.text);
}

void start_kernel(Writer& writer) {
  const ModulePlan& module = writer.module;
  Code code;
  // A cached copy will do: this is for later launches, and a thread of the same one meets the checks.
  code("ld.global.u32 %cg_x, [{}]; setp.ne.u32 %cg_bad, %cg_x, 0; @%cg_bad exit;", state_variable);
  code("mov.u32 %cg_caller, 0; mov.u32 %cg_links, 0; mov.u32 %cg_floor, 0;");
  if (module.has_shared) {
    code += writer.read_launch("u32", "%cg_x", offsetof(LaunchHeader, static_shared_bytes));
    code("mov.u32 %cg_shared, {}; sub.u32 %cg_shared, %cg_shared, %cg_x;", dynamic_shared_variable);
  }
  if (module.recurses[writer.index]) {
    code += writer.read_launch("u32", "%cg_x", offsetof(LaunchHeader, stack_bytes));
    code("stacksave.u32 %cg_floor; sub.u32 %cg_floor, %cg_floor, %cg_x;");
  }
  if (module.counts_barriers[writer.index]) {
    for (std::uint32_t at = 0; at < barriers_bytes(module); at += 8)
      code("st.shared.u64 [{}+{}], 0;", barriers_variable, at);
    code("barrier.sync 0;");
  }
  writer.insert_before(writer.plan.entry, code);
  if (!module.timed[writer.index]) return;
  // A graph repeats a launch with the same serial number, so the first block starts the timer afresh.
  Code is_first;
  is_first("mov.u32 %cg_x, %ctaid.x; mov.u32 %cg_y, %ctaid.y; mov.u32 %cg_z, %ctaid.z;");
  is_first("or.b32 %cg_x, %cg_x, %cg_y; or.b32 %cg_x, %cg_x, %cg_z; setp.eq.u32 %cg_bad, %cg_x, 0;");
  writer.check_before(writer.plan.entry, nullptr, is_first, writer.call(time_routine, "0, 1"),
                      Afterwards::resume);
}

void check_recursion(Writer& writer) {
  const std::uint32_t entry = writer.plan.entry;
  Code too_deep, due;
  too_deep("stacksave.u32 %cg_x; setp.lt.s32 %cg_bad, %cg_x, %cg_floor;");
  writer.check_before(entry, nullptr, too_deep,
                      writer.stop(writer.add({Kind::stack, writer.place_of(entry)})));
  due("mov.u32 %cg_x, %clock; and.b32 %cg_x, %cg_x, {}; setp.eq.u32 %cg_bad, %cg_x, 0;", clock_bits);
  const std::uint32_t site = writer.add({Kind::time, writer.place_of(entry)});
  writer.check_before(entry, nullptr, due, writer.call(time_routine, fmt::format("{}, 0", site)),
                      Afterwards::resume);
}

void link_variables(Writer& writer) {
  Code code;
  code(".local .align {0} .b8 __cuglow_links[{1}];", link_bytes, link_bytes * writer.plan.exposed.size());
  for (std::uint32_t at = 0; const Variable* variable : writer.plan.exposed) {
    code += writer.address_of(*variable, Space::generic, "u64", "%cg_a");
    code("mov.u32 %cg_x, {}; mov.b64 %cg_b, {{%cg_x, %cg_links}};", variable->size);
    code("st.local.v2.u64 [__cuglow_links+{0}], {{%cg_a, %cg_b}}; mov.u32 %cg_links, __cuglow_links+{0};",
         at);
    at += link_bytes;
  }
  writer.insert_before(writer.plan.entry, code);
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

void time_loops(Writer& writer) {
  const Body& body = writer.body;
  Code start;
  start("mov.u32 %cg_turns, {};",
        writer.kernel || writer.module.settings.compact ? turns_before_first_look : turns_between_looks);
  writer.insert_before(writer.plan.entry, start);

  const std::vector<bool> slow = slow_loops(writer);
  const std::vector<std::uint32_t> outermost = outermost_timed_loops(writer);
  for (const std::uint32_t timed : writer.plan.loops.timed_blocks) {
    const Block& block = body.flow.blocks[timed];
    std::uint32_t first = block.begin;
    while (first < block.end &&
           (body[first].kind() == StatementKind::label || body[first].kind() == StatementKind::location ||
            body[first].kind() == StatementKind::directive))
      ++first;
    const std::uint32_t loop = body.loops.innermost[timed];
    const bool is_natural = loop != no_index && body.loops.loops[loop].header == timed;
    Site site{Kind::time, is_natural ? place_of_loop(writer, loop) : writer.place_of(first)};
    if (loop != no_index && outermost[loop] != no_index)
      site.outermost_loop = place_of_loop(writer, outermost[loop]);
    Code count, look;
    count("sub.s32 %cg_turns, %cg_turns, {}; setp.lt.s32 %cg_bad, %cg_turns, 0;",
          !is_natural || slow[loop] ? slow_turn : 1);
    look += writer.call(time_routine, fmt::format("{}, 0", writer.add(std::move(site))));
    look("mov.u32 %cg_turns, {};", turns_between_looks);
    writer.check_before(first, nullptr, count, look, Afterwards::resume);
  }
}

void extend_prototype(Writer& writer, std::string_view text) {
  const std::string parameters = carried_parameters(writer.module, false);
  // ".callprototype (results) _ (parameters)", where either list may be missing.
  std::size_t name = text.find_first_of("(_", text.find(".callprototype"));
  if (text[name] == '(') name = text.find('_', text.find(')', name));
  const std::size_t open = text.find('(', name);
  if (open == std::string_view::npos)
    return writer.rewriter.insert_after(text.substr(name, 1), fmt::format(" ({})", parameters));
  const std::size_t close = text.find(')', open);
  const bool is_empty = text.find('.', open) > close;
  writer.rewriter.insert_before(text.substr(close), is_empty ? parameters : ", " + parameters);
}

void pass_on_registers(Writer& writer) {
  const ModulePlan& module = writer.module;
  for (std::uint32_t index = 0; index < writer.body.function.body.size(); ++index) {
    const Statement& statement = writer.body[index];
    if (statement.kind() == StatementKind::prototype) extend_prototype(writer, statement.text());
    const std::optional<Call> call = as_call(statement);
    if (!call) continue;
    const std::uint32_t callee = call->signature ? no_index : module.graph.index_of(call->callee->text());
    const bool is_checked = callee != no_index && module.checked[callee];
    if (!is_checked && !call->signature && hazard_of(module.ptx, writer.body, index) != Hazard::allocation)
      continue;
    const Place place = writer.place_of(index);
    const std::string caller =
        place.in_library ? "%cg_caller" : std::to_string(writer.add({Kind::call, place}));
    writer.insert_before(start_of_call(writer.body, index), writer.prepare_call());
    writer.rewriter.append_arguments(*call, carried_arguments(module, caller));
  }
}

}  // namespace

void guard_function(Writer& writer) {
  const ModulePlan& module = writer.module;
  if (!writer.kernel && !module.checked[writer.index]) return;
  declare_registers(writer);
  if (writer.kernel) start_kernel(writer);
  if (module.graph.recursive[writer.index]) check_recursion(writer);
  if (module.looks_up[writer.index] && !writer.plan.exposed.empty()) link_variables(writer);
  if (!writer.plan.loops.timed_blocks.empty()) time_loops(writer);
  for (const Batch& batch : writer.plan.checks.batches) write_batch(writer, batch);
  for (const auto& [statement, hazard] : writer.plan.hazards) defuse(writer, hazard, statement);
  pass_on_registers(writer);
  writer.finish();
}

}  // namespace cuglow::ptx::guarding
