#include "guard/hazards.hpp"

#include <cuglow/ptx/detail/guard_launch.hpp>
#include <cuglow/ptx/print.hpp>

#include <algorithm>
#include <cstddef>

#include "guard/barriers.hpp"
#include "guard/known_instructions.hpp"
#include "guard/leaving.hpp"
#include "guard/writer.hpp"

namespace cuglow::ptx::guarding {
namespace {

using Kind = Site::Kind;

bool is_surface_access(const Statement& statement) {
  return is_one_of(statement.mnemonic(), "suld", "sust", "sured") &&
         std::ranges::any_of(statement.operands(), [](const Operand& operand) {
           return operand.kind() == OperandKind::address && operand.parts().size() == 2;
         });
}

bool names_all_lanes(const Body& body, std::uint32_t statement) {
  const std::span<const Operand> operands = body[statement].operands();
  const Operand* mask = &operands.back();
  const std::uint32_t source = body.source_of(body.name_at(statement, operands.size() - 1));
  if (source != no_index && body[source].mnemonic() == "mov") mask = &body[source].operands().back();
  return mask->kind() == OperandKind::integer && static_cast<std::int32_t>(mask->value()) == -1;
}

bool needs_whole_warp(const Statement& statement) {
  return is_one_of(statement.mnemonic(), "ldmatrix", "stmatrix", "movmatrix", "mma", "wmma");
}

/// Matrix products come in long runs, and no lane can be stopped between two of them, so one check does.
bool follows_matrix_operation(const Body& body, std::uint32_t statement) {
  if (body[statement].mnemonic() != "mma") return false;
  for (std::uint32_t index = statement; index-- > body.flow.blocks[body.block_of[statement]].begin;) {
    const Statement& earlier = body[index];
    if (earlier.is_instruction() && !cannot_fault(earlier.mnemonic()))
      return needs_whole_warp(earlier) && !earlier.predicate() && !body[statement].predicate();
  }
  return false;
}

/// The size operand of a bulk copy or prefetch, or null for any other instruction.
const Operand* bulk_size(const Statement& statement) {
  if (statement.mnemonic() != "cp") return nullptr;
  const Opcode opcode{statement.opcode()};
  const std::size_t size = opcode.has("prefetch") ? 1 : 2;
  return opcode.has("bulk") && !opcode.has("tensor") && size < statement.operands().size()
             ? &statement.operands()[size]
             : nullptr;
}

Hazard call_hazard(const Module& module, const Call& call) {
  if (call.signature) return Hazard::indirect_call;
  const Function* const callee = module.find_function(call.callee->text());
  if (!callee || callee->is_defined()) return Hazard::none;
  if (callee->name == "malloc") return Hazard::allocation;
  return is_one_of(callee->name, "__assertfail", "__assert_fail") ? Hazard::assertion : Hazard::none;
}

/// The hardware is told to drop an access that is out of range, so a check that lets one by does no harm.
void check_surface(Writer& writer, std::uint32_t index) {
  const Statement& statement = writer.body[index];
  const Opcode opcode{statement.opcode()};
  const std::span<const Operand> address =
      std::ranges::find(statement.operands(), OperandKind::address, &Operand::kind)->parts();
  std::span<const Operand> place = address[1].parts().empty() ? address.subspan(1) : address[1].parts();
  if (place.size() > 1 && (opcode.has("a1d") || opcode.has("a2d"))) place = place.subspan(1);
  const std::size_t axes = std::min<std::size_t>(place.size(), opcode.has("3d")                        ? 3
                                                               : opcode.has("2d") || opcode.has("a2d") ? 2
                                                                                                       : 1);
  const std::string surface = print(address[0]);
  const std::uint32_t unit = opcode.has("p") ? 1 : std::max(opcode.width(), 1U);
  const bool traps = opcode.has("trap");

  Code test;
  test("mov.b32 %cg_x, {}; and.b32 %cg_y, %cg_x, {};", print(place[0]), unit - 1);
  test("setp.ne.u32 %cg_bad, %cg_y, 0;");
  constexpr std::array extents{"width", "height", "depth"};
  for (std::size_t axis = 0; traps && axis < axes; ++axis) {
    test("suq.{}.b32 %cg_y, [{}]; mov.b32 %cg_x, {};", extents.at(axis), surface, print(place[axis]));
    if (axis == 0 && !opcode.has("p")) {
      test += writer.read_launch("u32", "%cg_z", offsetof(LaunchHeader, pixel_bytes));
      test("max.u32 %cg_z, %cg_z, {}; mul.lo.u32 %cg_y, %cg_y, %cg_z;", unit);
    }
    test("setp.ge.or.u32 %cg_bad, %cg_x, %cg_y, %cg_bad;");
  }
  Code report;
  report("mov.b32 %cg_x, {}; mov.b32 %cg_y, {};", print(place[0]), axes > 1 ? print(place[1]) : "0");
  report("mov.b64 %cg_a, {{%cg_x, %cg_y}};");
  report("suq.width.b32 %cg_x, [{0}]; suq.height.b32 %cg_y, [{0}];", surface);
  report("mov.b64 %cg_b, {{%cg_x, %cg_y}};");
  const auto action = opcode.mnemonic == "suld"   ? Site::Action::read
                      : opcode.mnemonic == "sust" ? Site::Action::write
                                                  : Site::Action::atomic;
  Site site{Kind::surface, writer.place_of(index)};
  site.accesses.push_back({site.place, action, Space::generic, 0, opcode.width(), unit});
  report += writer.stop(writer.add(std::move(site)), "%cg_a", "%cg_b");
  writer.check_before(index, statement.predicate(), test, report);
  if (traps) writer.rewriter.replace(statement.opcode().substr(statement.opcode().find(".trap"), 5), ".zero");
}

void stop_if(Writer& writer, Kind kind, std::uint32_t index, const Code& test) {
  Code report;
  report("cvt.u64.u32 %cg_a, %cg_x;");
  report += writer.stop(writer.add({kind, writer.place_of(index)}), "%cg_a");
  writer.check_before(index, writer.body[index].predicate(), test, report);
}

void stop_here(Writer& writer, Kind kind, std::uint32_t index, std::uint32_t position) {
  writer.check_before(position, writer.body[index].predicate(), {"mov.pred %cg_bad, 1;\n\t"},
                      writer.stop(writer.add({kind, writer.place_of(index)})));
}

void check_table_index(Writer& writer, std::uint32_t index) {
  const std::span<const Operand> operands = writer.body[index].operands();
  for (std::uint32_t table = index; table-- > 0;) {
    const Statement& targets = writer.body[table];
    if (targets.kind() != StatementKind::targets || targets.name() != operands.back().text()) continue;
    Code test;
    test("mov.b32 %cg_x, {}; setp.ge.u32 %cg_bad, %cg_x, {};", print(operands[0]), targets.operands().size());
    return stop_if(writer, Kind::indirect_branch, index, test);
  }
}

void check_callee(Writer& writer, std::uint32_t index, const Call& call) {
  const Statement& statement = writer.body[index];
  const std::uint32_t site = writer.add({Kind::indirect_call, writer.place_of(index)});
  writer.insert_before(start_of_call(writer.body, index),
                       writer.call(family_routine(writer.module.graph.family_of.at(&statement)),
                                   fmt::format("{}, {}", site, call.callee->text()), statement.predicate()));
}

void check_bulk_alignment(Writer& writer, std::uint32_t index) {
  const Statement& statement = writer.body[index];
  Code test;
  test("mov.b32 %cg_x, {};", print(*bulk_size(statement)));
  const std::span<const Operand> address = statement.operands().front().parts();
  if (const std::uint32_t base = writer.body.name_at(index, 0);
      Opcode{statement.opcode()}.has("prefetch") && base != no_index) {
    test("mov.u64 %cg_a, {}; add.u64 %cg_a, %cg_a, {};", writer.body.names[base].text,
         address.front().value());
    test("cvt.u32.u64 %cg_y, %cg_a; or.b32 %cg_x, %cg_x, %cg_y;");
  }
  test("and.b32 %cg_x, %cg_x, 15; setp.ne.u32 %cg_bad, %cg_x, 0;");
  stop_if(writer, Kind::bulk_alignment, index, test);
}

void report_departure(Writer& writer, std::uint32_t index) {
  const bool is_end = index == writer.body.function.body.size();
  writer.insert_before(
      index, writer.call(departure_routine, "0", is_end ? nullptr : writer.body[index].predicate()));
}

void replace_barrier(Writer& writer, std::uint32_t index) {
  const Statement& statement = writer.body[index];
  const std::string arguments = fmt::format(
      "{}, {}, {}, {:d}", writer.add({Kind::time, writer.place_of(index)}), print(statement.operands()[0]),
      statement.operands().size() > 1 ? print(statement.operands()[1]) : "0",
      !Opcode{statement.opcode()}.has("arrive"));
  writer.rewriter.replace(statement.text(),
                          writer.call(barrier_routine, arguments, statement.predicate()).text);
}

}  // namespace

Hazard hazard_of(const Module& module, const Body& body, std::uint32_t statement) {
  const Statement& instruction = body[statement];
  const std::string_view mnemonic = instruction.mnemonic();
  if (const std::optional<Call> call = as_call(instruction)) return call_hazard(module, *call);
  if (is_one_of(mnemonic, "trap", "brkpt")) return Hazard::trap;
  if (instruction.operands().empty()) return Hazard::none;
  if (is_surface_access(instruction)) return Hazard::surface;
  if (mnemonic == "brx") return Hazard::indirect_branch;
  if (needs_whole_warp(instruction))
    return follows_matrix_operation(body, statement) ? Hazard::none : Hazard::partial_warp;
  if (const Operand* const size = bulk_size(instruction)) {
    const bool is_proved = size->kind() == OperandKind::integer && size->value() % 16 == 0;
    return is_proved && !Opcode{instruction.opcode()}.has("prefetch") ? Hazard::none : Hazard::bulk_alignment;
  }
  if (!is_one_of(mnemonic, "bar", "barrier", "shfl", "vote", "match", "redux", "elect")) return Hazard::none;
  const Opcode opcode{instruction.opcode()};
  if (mnemonic.starts_with("bar") && !opcode.has("warp")) return Hazard::none;
  return opcode.has("sync") && !names_all_lanes(body, statement) ? Hazard::lane_mask : Hazard::none;
}

void defuse(Writer& writer, Hazard hazard, std::uint32_t statement) {
  const bool is_end = statement == writer.body.function.body.size();
  const std::optional<Call> call = is_end ? std::nullopt : as_call(writer.body[statement]);
  Code test;
  switch (hazard) {
    case Hazard::none: return;
    case Hazard::surface: return check_surface(writer, statement);
    case Hazard::trap: return stop_here(writer, Kind::trap, statement, statement);
    case Hazard::assertion:
      return stop_here(writer, Kind::assertion, statement, start_of_call(writer.body, statement));
    case Hazard::indirect_branch: return check_table_index(writer, statement);
    case Hazard::bulk_alignment: return check_bulk_alignment(writer, statement);
    case Hazard::emulated_barrier: return replace_barrier(writer, statement);
    case Hazard::departure: return report_departure(writer, statement);
    case Hazard::resumption: return writer.insert_before(statement, leave_if_stopped(writer.module));
    case Hazard::barrier_number:
      test("mov.b32 %cg_x, {}; setp.ge.u32 %cg_bad, %cg_x, {};",
           print(writer.body[statement].operands()[barrier_operand(writer.body[statement])]), barrier_count);
      return stop_if(writer, Kind::barrier_number, statement, test);
    case Hazard::indirect_call:
      if (call) check_callee(writer, statement, *call);
      return;
    case Hazard::allocation:
      if (call) writer.rewriter.replace(call->callee->text(), std::string{malloc_routine});
      return;
    case Hazard::lane_mask:
      test("mov.b32 %cg_x, {}; mov.u32 %cg_y, %lanemask_eq;",
           print(writer.body[statement].operands().back()));
      test("and.b32 %cg_y, %cg_y, %cg_x; setp.eq.u32 %cg_bad, %cg_y, 0;");
      return stop_if(writer, Kind::lane_mask, statement, test);
    case Hazard::partial_warp:
      test("mov.pred %cg_bad, 1; vote.sync.ballot.b32 %cg_x, %cg_bad, -1; setp.ne.u32 %cg_bad, %cg_x, -1;");
      return stop_if(writer, Kind::partial_warp, statement, test);
  }
}

std::uint32_t start_of_call(const Body& body, std::uint32_t call) {
  const std::optional<Call> parts = as_call(body[call]);
  std::uint32_t start = call;
  for (std::uint32_t index = call; parts && index-- > body.flow.blocks[body.block_of[call]].begin;) {
    const Statement& earlier = body[index];
    if (earlier.kind() == StatementKind::open_scope || earlier.kind() == StatementKind::close_scope ||
        earlier.mnemonic() == "call" ||
        (earlier.is_instruction() && writes_first_operand(earlier) &&
         earlier.operands()[0].text() == parts->callee->text()))
      break;
    if (earlier.opcode().starts_with("st.param")) start = index;
  }
  return start;
}

}  // namespace cuglow::ptx::guarding
