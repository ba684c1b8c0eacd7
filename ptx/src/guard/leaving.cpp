#include "guard/leaving.hpp"

#include "guard/routines.hpp"

namespace cuglow::ptx::guarding {
namespace {

// A loop makes 4,096 turns between two looks at the stop, so this allows each turn about five microseconds.
constexpr std::uint64_t lingering_nanoseconds = 20'000'000;

/// The barrier is the second word of the driver's memory. Its top bit is the phase, and the rest is the
/// count.
Code clear_grid_count() {
  Code code;
  code("mov.u32 %cg_low, %envreg2;");
  code("mov.u32 %cg_high, %envreg1;");
  code("mov.b64 %cg_place, {{%cg_low, %cg_high}};");
  code("setp.ne.u64 %cg_due, %cg_place, 0;");
  code("@%cg_due red.and.b32 [%cg_place+4], 0x80000000;");
  return code;
}

Code linger() {
  Code code;
  code("mov.u64 %cg_place, %globaltimer;");
  code("$cg_linger: nanosleep.u32 1000000;");
  code("mov.u64 %cg_waited, %globaltimer;");
  code("sub.u64 %cg_waited, %cg_waited, %cg_place;");
  code("setp.lt.u64 %cg_due, %cg_waited, {};", lingering_nanoseconds);
  code("@%cg_due bra $cg_linger;");
  return code;
}

bool just_exits(const ModulePlan& plan) { return !plan.uses_grid_barrier && !plan.reaches_other_blocks; }

}  // namespace

Code leave(const ModulePlan& plan) {
  if (just_exits(plan)) return {"exit;\n\t"};
  Code code;
  code("{{ .reg .pred %cg_due; .reg .b32 %cg_low, %cg_high; .reg .b64 %cg_place, %cg_waited;");
  if (plan.uses_grid_barrier) code += clear_grid_count();
  if (plan.reaches_other_blocks) code += linger();
  code("exit; }}");
  return code;
}

Code leave_if(const ModulePlan& plan, std::string_view predicate) {
  Code code;
  if (just_exits(plan)) {
    code("@{} exit;", predicate);
  } else {
    code("{{ @!{} bra $cg_stay; {}$cg_stay: }}", predicate, leave(plan).text);
  }
  return code;
}

bool reaches_other_block(const Statement& statement) {
  return statement.mnemonic() == "mapa" ||
         statement.opcode().find(".multicast::cluster") != std::string_view::npos;
}

void add_resumptions(FunctionPlan& function) {
  for (std::uint32_t index = 0; index < function.body.function.body.size(); ++index) {
    const Statement& statement = function.body[index];
    if (!is_one_of(statement.mnemonic(), "bar", "barrier")) continue;
    const Opcode opcode{statement.opcode()};
    if (!opcode.has("warp") && !opcode.has("arrive"))
      function.hazards.emplace_back(index + 1, Hazard::resumption);
  }
}

Code leave_if_stopped(const ModulePlan& plan) {
  Code code;
  code("mov.u64 %cg_a, {};", state_variable);
  code("ld.volatile.global.u32 %cg_x, [%cg_a];");
  code("setp.ne.u32 %cg_bad, %cg_x, 0;");
  code += leave_if(plan, "%cg_bad");
  return code;
}

}  // namespace cuglow::ptx::guarding
