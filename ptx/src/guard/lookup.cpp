#include "guard/lookup.hpp"

#include <algorithm>
#include <cstddef>

#include "guard/layout.hpp"

namespace cuglow::ptx::guarding {
namespace {

// A kernel searches in place if it has no more lookups, and its module no more variables, than these.
constexpr std::size_t most_searches_in_place = 32;
constexpr std::size_t most_variables_in_place = 4;

// It returns if the range that starts at %b and has %c bytes holds %a to %end.
constexpr std::string_view return_if_inside =
    "add.u64 %c, %b, %c; setp.ge.u64 %p, %a, %b; setp.le.and.u64 %p, %end, %c, %p; @%p ret;";

void fail_unless(Code& code, std::uint32_t reach, std::string_view label = "$fail") {
  code("and.b32 %x, %reach, {}; setp.eq.u32 %p, %x, 0; @%p bra {};", reach, label);
}

/// Whether a pointer may lead to it.
bool is_reachable(const ModulePlan& plan, const Variable& variable) {
  return (variable.space == Space::global || variable.space == Space::constant) && variable.size > 0 &&
         variable.type_class() != TypeClass::opaque && plan.graph.address_is_taken(variable.name);
}

void search_variables(Code& code, const ModulePlan& plan, Space space,
                      std::string_view if_inside = return_if_inside) {
  for (const Variable& variable : plan.ptx.variables) {
    if (variable.space == space && is_reachable(plan, variable))
      code("cvta.{}.u64 %b, {}; mov.u64 %c, {}; {}", name_of(space), variable.name, variable.size, if_inside);
  }
}

/// A binary search of the declared ranges, whose index has its head at %d. It leaves in %b and %c the last
/// that starts at or before %a, and changes %d, %x and %y.
void search_declared(Code& code) {
  code("ld.global.v2.u64 {{%d, %c}}, [%d]; cvt.u32.u64 %x, %c;");
  code("$cg_halve: .pragma \"nounroll\";");
  code("shr.u32 %y, %x, 1; sub.u32 %x, %x, %y; mad.wide.u32 %c, %y, {}, %d;", sizeof(MemoryRange));
  code("ld.global.u64 %b, [%c]; setp.le.u64 %p, %b, %a; selp.u64 %d, %c, %d, %p;");
  code("setp.gt.u32 %p, %x, 1; @%p bra $cg_halve;");
  code("ld.global.v2.u64 {{%b, %c}}, [%d];");
}

/// A cooperative launch passes the address of the driver's 8 bytes for grid.sync() in two special registers.
/// They are zero in any other launch.
void search_grid_workspace(Code& code) {
  code("mov.u32 %x, %envreg2; mov.u32 %y, %envreg1; mov.b64 %b, {{%x, %y}};");
  code("setp.ne.u64 %p, %b, 0; selp.u64 %c, 8, 0, %p; {}", return_if_inside);
}

std::uint32_t reach_of(const Check& check) {
  const auto does = [&](Site::Action action) {
    return std::ranges::any_of(check.members,
                               [&](const Member& member) { return member.access.action == action; });
  };
  const bool atomic = does(Site::Action::atomic);
  const std::uint32_t read_only = atomic || does(Site::Action::write) ? 0 : Reach::read_only;
  if (check.access().only_in == Space::global) return Reach::global;
  if (check.access().only_in == Space::shared) return Reach::shared;
  switch (check.access().space) {
    case Space::global: return Reach::global | read_only;
    case Space::local: return Reach::local;
    case Space::constant: return read_only;
    default: return Reach::global | Reach::shared | (atomic ? 0 : Reach::local) | read_only;
  }
}

/// Whether the function's code can name a variable of the module.
bool is_in_scope(const Function& function, const Variable& variable) {
  const auto hides = [&](const Variable& own) { return own.name == variable.name; };
  return variable.name.data() < function.text.data() && std::ranges::none_of(function.parameters, hides) &&
         std::ranges::none_of(function.body, [&](const Statement& statement) {
           return std::ranges::any_of(statement.variables(), hides);
         });
}

/// As lookup_routine, for an access to the global space. It tries the heap, the launch's own ranges, the
/// declared ones, then the variables.
Code search_in_place(const Writer& writer, const Check& check, std::uint32_t site, std::string_view size) {
  constexpr std::string_view leave_if_inside =
      "add.u64 %c, %b, %c; setp.ge.u64 %p, %a, %b; setp.le.and.u64 %p, %end, %c, %p; @%p bra $cg_found;";
  Code code;
  code("{{ .reg .pred %p; .reg .b32 %left, %x, %y; .reg .b64 %a, %b, %c, %d, %end;");
  code("add.u64 %a, %cg_a, {}; add.u64 %end, %a, {};", check.first, size);
  code("and.b64 %b, %cg_a, {}; setp.ne.u64 %p, %b, 0;", check.alignment - 1);
  code("setp.lt.or.u64 %p, %end, %a, %p; @%p bra $cg_stray;");
  code += writer.read_launch("u32", "%left", offsetof(LaunchHeader, range_count));
  code += writer.read_launch("u64", "%b", offsetof(LaunchHeader, heap));
  // A cached copy will do, since a field can point only to a block that an earlier launch allocated.
  code("ld.global.v2.u64 {{%b, %c}}, [%b]; not.b64 %b, %b; sub.u64 %c, %c, %b;");
  code("$cg_range: .pragma \"nounroll\"; {}", leave_if_inside);
  code("setp.eq.u32 %p, %left, 0; @%p bra $cg_declared; sub.u32 %left, %left, 1;");
  code("mul.wide.u32 %c, %left, {};", sizeof(MemoryRange));
  code += writer.read_launch("v2.u64", "{%b, %c}", ranges_offset(true), "%c");
  code("bra $cg_range; $cg_declared:");
  code += writer.read_launch("u64", "%d", offsetof(LaunchHeader, index));
  search_declared(code);
  code("{}", leave_if_inside);
  search_variables(code, writer.module, Space::global, leave_if_inside);
  if (reach_of(check) & Reach::read_only)
    search_variables(code, writer.module, Space::constant, leave_if_inside);
  code("$cg_stray: {}$cg_found: }}", writer.stop(site, "%cg_a", size).text);
  return code;
}

}  // namespace

Code lookup_body(const ModulePlan& plan) {
  Code code;
  code(".reg .b64 %end;");
  code("cvt.s64.s32 %a, %offset; add.u64 %a, %a, %value; add.u64 %end, %a, %size;");
  code("cvt.u32.u64 %x, %value; and.b32 %x, %x, %mask; setp.ne.u32 %p, %x, 0;");
  code("setp.lt.or.u64 %p, %end, %a, %p; @%p bra $fail;");
  code("isspacep.local %p, %a; @%p bra $local;");
  if (plan.has_shared) code("isspacep.shared %p, %a; @%p bra $shared;");
  if (plan.has_clusters) code("isspacep.shared::cluster %p, %a; @%p ret;");

  fail_unless(code, Reach::global, "$read_only");
  code("ld.u32 %x, [%cg_launch+{}]; add.u64 %d, %cg_launch, {};", offsetof(LaunchHeader, range_count),
       ranges_offset(true));
  code("$ranges: .pragma \"nounroll\";");
  code("setp.eq.u32 %p, %x, 0; @%p bra $declared;");
  code("ld.u64 %b, [%d]; ld.u64 %c, [%d+8]; {}", return_if_inside);
  code("add.u64 %d, %d, {}; sub.u32 %x, %x, 1; bra $ranges;", sizeof(MemoryRange));
  code("$declared: ld.u64 %d, [%cg_launch+{}];", offsetof(LaunchHeader, index));
  search_declared(code);
  code("{}", return_if_inside);
  search_variables(code, plan, Space::global);
  if (plan.ptx.text().find("%envreg1") != std::string_view::npos) search_grid_workspace(code);
  code("ld.u64 %d, [%cg_launch+{}]; ld.volatile.global.v2.u64 {{%b, %c}}, [%d];",
       offsetof(LaunchHeader, heap));
  code("not.b64 %b, %b; sub.u64 %c, %c, %b; {}", return_if_inside);

  code("$read_only:");
  fail_unless(code, Reach::read_only);
  search_variables(code, plan, Space::constant);
  code("bra $own;");
  if (plan.has_shared) {
    code("$shared:");
    fail_unless(code, Reach::shared);
    code("ld.u32 %x, [%cg_launch+{}];", offsetof(LaunchHeader, shared_bytes));
    code += shared_bounds(plan, "%y", "%x");
    code("cvt.u64.u32 %b, %y; cvta.shared.u64 %b, %b; cvt.u64.u32 %c, %x; {}", return_if_inside);
    code("bra $fail;");
  }
  code("$local:");
  fail_unless(code, Reach::local);
  if (plan.has_loose_locals) code("ret;");
  code("$own: mov.u32 %y, %cg_links;");
  code("$links: .pragma \"nounroll\";");
  code("setp.eq.u32 %p, %y, 0; @%p bra $fail;");
  code("ld.local.u64 %b, [%y]; ld.local.v2.u32 {{%x, %y}}, [%y+8]; cvt.u64.u32 %c, %x; {}", return_if_inside);
  code("bra $links;");
  code("$fail: call {}, (%site, %value, %size, {}); exit;", stop_routine, carried_arguments(plan));
  return code;
}

Code look_up(const Writer& writer, const Check& check, std::uint32_t site, std::string_view size) {
  if (writer.searches_in_place) return search_in_place(writer, check, site, size);
  return writer.call(lookup_routine, fmt::format("{}, %cg_a, {}, {}, {}, {}", site, check.first, size,
                                                 check.alignment - 1, reach_of(check)));
}

bool searches_in_place(const ModulePlan& module, const FunctionPlan& function) {
  if (module.settings.compact || !function.checks.looks_up) return false;
  std::size_t searches = 0, variables = 0;
  for (const Batch& batch : function.checks.batches) {
    for (const Check& check : batch.checks) {
      if (check.kind != Site::Kind::any_memory) continue;
      if (!check.has_launch_bounds() || check.access().space != Space::global ||
          ++searches > most_searches_in_place)
        return false;
    }
  }
  return std::ranges::all_of(module.ptx.variables, [&](const Variable& variable) {
    return !is_reachable(module, variable) ||
           (++variables <= most_variables_in_place && is_in_scope(function.body.function, variable));
  });
}

}  // namespace cuglow::ptx::guarding
