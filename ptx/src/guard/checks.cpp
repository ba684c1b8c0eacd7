#include "guard/checks.hpp"

#include <algorithm>
#include <utility>

namespace cuglow::ptx::guarding {
namespace {

using Kind = Site::Kind;
using Origin = Value::Origin;

// Each holds an address in registers from the branch until its access.
constexpr std::size_t most_in_batch = 8;
constexpr std::size_t most_moves = 12;
constexpr std::size_t merge_reach = 16;
constexpr std::int64_t largest_offset = 1 << 30;

bool ends_run(const Statement& statement) {
  return statement.kind() == StatementKind::open_scope || statement.kind() == StatementKind::close_scope ||
         statement.kind() == StatementKind::declaration || statement.mnemonic() == "call";
}

bool uses_floats(const Statement& statement) {
  return std::ranges::any_of(Opcode{statement.opcode()}.types,
                             [](std::string_view type) { return type.starts_with('f'); });
}

bool is_conditional(const Body& body, const Member& member) {
  return body[member.statement].predicate() != nullptr || !member.access.only_if.empty();
}

}  // namespace

Checks::Checks(const Body& body, const Values& values, int architecture, bool compact)
    : body_(body), values_(values), compact_(compact) {
  for (std::uint32_t block = 0; block < body.flow.blocks.size(); ++block) {
    if (!body.dominators.reachable(block)) continue;
    open_ = batches.size();
    for (std::uint32_t index = body.flow.blocks[block].begin; index < body.flow.blocks[block].end; ++index) {
      if (ends_run(body[index])) open_ = batches.size();
      if (reduction_ != no_index && uses_floats(body[index])) reduction_ = no_index;
      Effects effects = effects_of(body[index], architecture);
      if (!effects.unchecked.empty()) unchecked.try_emplace(std::move(effects.unchecked), index);
      for (Access& access : effects.accesses) add(index, std::move(access));
    }
  }
  for (Batch& batch : batches) {
    for (Check& check : batch.checks) check.index = index_of(check);
  }
}

void Checks::add(std::uint32_t statement, Access access) {
  // The source size of an asynchronous copy shares its place with a predicate that says to skip the source.
  if (const std::uint32_t size = body_.name_at(statement, 3);
      size != no_index && body_.names[size].text == access.size_register &&
      body_.names[size].variable->type == "pred") {
    access.only_if = "not.pred %cg_active, " + std::string{std::exchange(access.size_register, {})} + ';';
    access.size = access.alignment;
  }
  // The compiler widens a load of three to one of four, which its alignment keeps from faulting.
  if (const std::size_t idle = body_.idle_lanes(statement))
    access.size -=
        static_cast<std::uint32_t>(idle * access.size / body_[statement].operands().front().parts().size());
  const std::span<const Operand> parts = body_[statement].operands()[access.operand].parts();
  if (parts.empty() || (access.size == 0 && access.size_register.empty())) return;
  Check check{.base = body_.name_at(statement, access.operand), .alignment = access.alignment};
  if (check.base == no_index && parts.front().kind() == OperandKind::name) {
    unchecked.try_emplace("an address in a vector or special register", statement);
    return;
  }
  if (access.space == Space::shared &&
      body_[statement].opcode().find("shared::cluster") != std::string_view::npos) {
    unchecked.try_emplace("the shared memory of other blocks in a cluster", statement);
    return;
  }
  if (access.space == Space::param && (check.base == no_index || !body_.names[check.base].is_register()))
    return;
  check.value = values_.at(statement, access.operand);
  check.kind = kind_for(check.value, access);
  if (access.space == Space::param && check.kind != Kind::variable) {
    unchecked.try_emplace("parameters read through a computed address", statement);
    return;
  }
  const std::int64_t offset = parts.front().value();
  const bool stands_alone = offset % access.alignment != 0 || offset < -largest_offset ||
                            offset > largest_offset || access.size == 0;
  check.bias = stands_alone ? offset : 0;
  check.first = offset - check.bias;
  check.end = check.first + access.size;
  check.members.push_back({statement, std::move(access), check.first});
  if (check.kind == Kind::variable && body_.names[check.value.root].text.starts_with("__cudart_i2opi"))
    reduction_ = statement;
  if (is_proved(check) || is_maths_scratch(check)) return void(++proved);
  ++checked;
  looks_up |= check.kind == Kind::any_memory;
  needs_all_shared |= check.kind == Kind::all_shared;

  const bool conditional = is_conditional(body_, check.members.front());
  if (!conditional && merge(check)) return;
  std::vector<std::uint32_t> moves;
  if (compact_ || conditional || open_ == batches.size() || batches.back().checks.size() == most_in_batch ||
      !hoist(check.base, statement, moves)) {
    batches.push_back({.position = statement});
    moves.clear();
  }
  hoisted_.insert(moves.begin(), moves.end());
  batches.back().hoisted.insert(batches.back().hoisted.end(), moves.begin(), moves.end());
  batches.back().checks.push_back(std::move(check));
  if (conditional) open_ = batches.size();
}

Kind Checks::kind_for(const Value& value, const Access& access) const {
  if (value.origin == Origin::variable) {
    const Variable& variable = *body_.names[value.root].variable;
    // A device function's parameter moves to the stack when its address is taken.
    const bool on_stack =
        variable.space == Space::param && !body_.function.is_kernel && access.space == Space::local;
    const bool is_own =
        variable.space == Space::local || (variable.space == Space::param && !body_.function.is_kernel);
    const bool allows = access.action == Site::Action::read || variable.space == Space::global ||
                        variable.space == Space::shared || (is_own && access.action == Site::Action::write);
    const bool suits = access.only_in == Space::generic || access.only_in == variable.space;
    if (allows && suits && (access.space == Space::generic || access.space == variable.space || on_stack)) {
      if (variable.is_dynamic_shared()) return Kind::dynamic_shared;
      if (variable.size > 0) return Kind::variable;
    }
  }
  if (access.space == Space::shared) return Kind::all_shared;
  const bool is_global =
      (access.space == Space::generic || access.space == Space::global) && access.only_in != Space::shared;
  return value.origin == Origin::argument && is_global ? Kind::argument : Kind::any_memory;
}

bool Checks::is_proved(const Check& check) const {
  if (check.kind != Kind::variable || !check.value.offset || check.span() == 0 || check.bias != 0)
    return false;
  const Variable& variable = *body_.names[check.value.root].variable;
  const Access& access = check.access();
  return check.value.space == (access.space == Space::global ? Space::generic : access.space) &&
         check.offset_is_aligned() && variable.alignment % check.alignment == 0 &&
         check.value.offset->lowest + check.first >= 0 &&
         check.value.offset->highest + check.end <= static_cast<std::int64_t>(variable.size);
}

/// sinf and its kin index a local array in a way that is sound but cannot be proved. Checking each inlined
/// copy would take a third of a typical scene's time in the assembler.
bool Checks::is_maths_scratch(const Check& check) const {
  if (check.kind != Kind::variable || body_.names[check.value.root].variable->space != Space::local)
    return false;
  if (body_.function.name.starts_with("__nv_")) return true;
  // The library has no lines, so the author's code brings a .loc of its own, unless one macro holds both.
  // Then the reduction's end tells them apart: it works in integers, and its result is a float.
  const std::uint32_t statement = check.members.front().statement;
  return reduction_ != no_index && body_[statement].location() &&
         body_[statement].location() == body_[reduction_].location() &&
         body_.dominators.dominates(body_.block_of[reduction_], body_.block_of[statement]);
}

bool Checks::merge(const Check& check) {
  const Member& member = check.members.front();
  if (check.base == no_index) return false;
  for (std::size_t at = batches.size(); at-- > open_ && at + merge_reach >= batches.size();) {
    for (Check& earlier : batches[at].checks) {
      const Member& leader = earlier.members.front();
      if (earlier.base != check.base || earlier.kind != check.kind || earlier.bias != check.bias ||
          leader.access.space != member.access.space || leader.access.only_in != member.access.only_in ||
          (leader.access.action == Site::Action::atomic) != (member.access.action == Site::Action::atomic) ||
          is_conditional(body_, leader) || body_.written_in(check.base, leader.statement, member.statement))
        continue;
      earlier.first = std::min(earlier.first, check.first);
      earlier.end = std::max(earlier.end, check.end);
      earlier.alignment = std::max(earlier.alignment, check.alignment);
      earlier.members.push_back(member);
      return true;
    }
  }
  return false;
}

/// Whether `name`, as `reader` sees it, can be had at the last batch, by moving the statements in `moves`.
bool Checks::hoist(std::uint32_t name, std::uint32_t reader, std::vector<std::uint32_t>& moves) const {
  if (name == no_index || !body_.written_in(name, batches.back().position, reader)) return true;
  const std::uint32_t source = body_.source_of(name);
  if (source == no_index) return false;
  if (hoisted_.contains(source) || std::ranges::find(moves, source) != moves.end()) return true;
  const Statement& statement = body_[source];
  const Value value = values_.result(source, name);
  if (reader - batches.back().position > 64 * most_moves || moves.size() >= most_moves ||
      (value.origin == Origin::loaded && value.root == name) ||
      statement.opcode().find(".cc") != std::string_view::npos ||
      !is_one_of(statement.mnemonic(), "add", "sub", "mul", "mad", "shl", "shr", "and", "or", "xor", "min",
                 "max", "cvt", "cvta", "mov"))
    return false;
  for (std::size_t operand = 1; operand < statement.operands().size(); ++operand) {
    const std::uint32_t input = body_.name_at(source, operand);
    if (input == no_index ? statement.operands()[operand].kind() != OperandKind::integer
                          : !hoist(input, source, moves))
      return false;
  }
  moves.push_back(source);
  return true;
}

std::optional<Index> Checks::index_of(const Check& check) const {
  const std::uint32_t sum = body_.source_of(check.base);
  if (compact_ || check.kind != Kind::argument || check.span() == 0 || check.bias != 0 ||
      !check.offset_is_aligned() || sum == no_index || body_[sum].opcode() != "add.s64")
    return std::nullopt;
  for (const std::size_t side : {1U, 2U}) {
    const Value pointer = values_.at(sum, side);
    const std::uint32_t product = body_.source_of(body_.name_at(sum, 3 - side));
    if (!pointer.shares_root(check.value) || !pointer.is_exact() || product == no_index ||
        !is_one_of(body_[product].opcode(), "mul.wide.s32", "mul.wide.u32"))
      continue;
    const std::uint32_t index = body_.name_at(product, 1);
    const Value scale = values_.at(product, 2);
    if (index == no_index || !body_.names[index].is_single() || !scale.is_exact() ||
        scale.offset->lowest == 0)
      continue;
    return Index{index, body_[product].opcode() == "mul.wide.s32", scale.offset->lowest,
                 pointer.offset->lowest};
  }
  return std::nullopt;
}

}  // namespace cuglow::ptx::guarding
