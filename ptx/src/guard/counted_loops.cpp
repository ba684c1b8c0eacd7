#include "guard/counted_loops.hpp"

#include <algorithm>
#include <optional>

namespace cuglow::ptx::guarding {
namespace {

// The most statements that a thread may run in a nest of loops with no look at the time.
constexpr std::uint64_t untimed_work = 1 << 14;
constexpr std::int64_t most_turns = 1024;
// From 0 up to this, signedness and conversions between 32 and 64 bits change nothing.
constexpr std::int64_t largest_count = 1 << 30;
constexpr int longest_chain = 8;
// After this many turns, a register that is shifted on each has lost all of its 32 bits.
constexpr std::int64_t most_shifts = 34;
constexpr std::int64_t largest_block = 1024;

/// A register as statement `read` saw it, or nothing, plus a constant.
struct Sum {
  std::uint32_t name = no_index;
  std::uint32_t read = no_index;
  std::int64_t constant = 0;
};

std::optional<Sum> trace(const Body& body, std::uint32_t statement, std::size_t operand, int depth = 0);

std::optional<Sum> trace_result(const Body& body, std::uint32_t statement, int depth = 0) {
  const Statement& source = body[statement];
  const std::string_view opcode = source.opcode();
  if (source.predicate() || depth > longest_chain || body.name_at(statement, 0) == no_index)
    return std::nullopt;
  if (is_one_of(opcode, "mov.u32", "mov.b32", "mov.s32", "mov.u64", "mov.b64", "cvt.u32.u64", "cvt.s64.s32",
                "cvt.u64.u32"))
    return trace(body, statement, 1, depth + 1);
  if (!is_one_of(opcode, "add.s32", "add.u32", "add.s64", "add.u64")) return std::nullopt;
  auto sum = trace(body, statement, 1, depth + 1);
  const auto addend = trace(body, statement, 2, depth + 1);
  if (!sum || !addend || addend->name != no_index) return std::nullopt;
  sum->constant += addend->constant;
  return sum;
}

std::optional<Sum> trace(const Body& body, std::uint32_t statement, std::size_t operand, int depth) {
  if (operand >= body[statement].operands().size()) return std::nullopt;
  const Operand& value = body[statement].operands()[operand];
  if (value.kind() == OperandKind::integer && value.value() > -largest_count && value.value() < largest_count)
    return Sum{.constant = value.value()};
  const std::uint32_t name = body.name_at(statement, operand);
  if (name == no_index || value.value() != 0 || value.prefix() != 0) return std::nullopt;
  const std::uint32_t source = body.source_of(name);
  return source == no_index ? Sum{name, statement, 0} : trace_result(body, source, depth);
}

std::optional<bool> compare(std::string_view how, std::int64_t left, std::int64_t right) {
  if (is_one_of(how, "eq", "ne")) return (left == right) == (how == "eq");
  if (is_one_of(how, "lt", "ge")) return (left < right) == (how == "lt");
  if (is_one_of(how, "gt", "le")) return (left > right) == (how == "gt");
  return std::nullopt;
}

bool is_copy(const Statement& statement) {
  return is_one_of(statement.opcode(), "mov.u32", "mov.b32", "mov.s32") && !statement.predicate() &&
         statement.operands().size() == 2 && is_bare_name(statement.operands()[0]) &&
         is_bare_name(statement.operands()[1]);
}

bool is_shift(const Statement& statement) {
  return is_one_of(statement.opcode(), "shr.u32", "shr.b32", "shr.s32", "shl.b32") &&
         !statement.predicate() && statement.operands().size() == 3 &&
         statement.operands()[2].kind() == OperandKind::integer && statement.operands()[2].value() > 0 &&
         statement.operands()[2].value() < 32;
}

class Counter {
 public:
  Counter(const Body& body, std::uint32_t loop, CountedLoops& found)
      : body_(body), loop_(loop), found_(found) {}

  /// The most turns that the loop makes.
  std::optional<std::int64_t> turns() {
    const Loop& loop = body_.loops.loops[loop_];
    if (loop.latches.size() > 1 || !body_.loops.irreducible_edges.empty()) return std::nullopt;
    for (const std::uint32_t block : {loop.latches.front(), loop.header}) {
      const Block& test = body_.flow.blocks[block];
      if (!on_every_turn(test.end - 1) || body_[test.end - 1].mnemonic() != "bra" ||
          test.successors.size() != 2)
        continue;
      const bool taken_leaves = !body_.loops.contains(loop_, test.successors[0]);
      if (!taken_leaves && body_.loops.contains(loop_, test.successors[1])) continue;
      if (const auto count = turns_until(test, taken_leaves)) return count;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] bool on_every_turn(std::uint32_t statement) const {
    const std::uint32_t block = body_.block_of[statement];
    return body_.loops.innermost[block] == loop_ &&
           body_.dominators.dominates(block, body_.loops.loops[loop_].latches.front());
  }

  struct Writes {
    std::uint32_t start;
    std::uint32_t update;
  };

  /// Of a register that has two.
  [[nodiscard]] Writes writes_of(std::uint32_t name) const {
    const std::vector<std::uint32_t>& writes = body_.names[name].writes;
    return on_every_turn(writes[1]) ? Writes{writes[0], writes[1]} : Writes{writes[1], writes[0]};
  }

  std::optional<std::int64_t> turns_until(const Block& test, bool taken_leaves) {
    const Operand* predicate = body_[test.end - 1].predicate();
    bool leaves_when = taken_leaves != (predicate->prefix() == '!');
    for (std::uint32_t index = test.end - 1; index-- > test.begin;) {
      const Statement& statement = body_[index];
      if (statement.kind() == StatementKind::close_scope) break;
      if (!statement.is_instruction() || !writes_first_operand(statement)) continue;
      if (statement.operands()[0].text() != predicate->text()) continue;
      if (body_.source_of(body_.name_at(index, 0)) != index) break;
      if (statement.mnemonic() == "setp" && statement.operands().size() == 3)
        return shifts_to_an_end(index, leaves_when) ? most_shifts : count(index, leaves_when);
      if (statement.opcode() != "not.pred" || statement.operands().size() != 2) break;
      predicate = &statement.operands()[1];
      leaves_when = leaves_when == (predicate->prefix() == '!');
    }
    return std::nullopt;
  }

  /// The register that an operand copies on every turn, or else the one that it names.
  [[nodiscard]] std::uint32_t original_of(std::uint32_t statement, std::size_t operand) const {
    for (int depth = 0; depth < longest_chain; ++depth) {
      const std::uint32_t source = body_.source_of(body_.name_at(statement, operand));
      if (source == no_index || !is_copy(body_[source]) || !on_every_turn(source)) break;
      statement = source;
      operand = 1;
    }
    return is_bare_name(body_[statement].operands()[operand]) ? body_.name_at(statement, operand) : no_index;
  }

  /// The instruction that shifts a register by a constant on every turn, if nothing else in the loop writes
  /// it.
  [[nodiscard]] std::uint32_t shift_of(std::uint32_t name) const {
    if (name == no_index || body_.names[name].writes.size() != 2) return no_index;
    const auto [start, update] = writes_of(name);
    if (!on_every_turn(update) || body_.loops.contains(loop_, body_.block_of[start])) return no_index;
    const std::uint32_t shift = is_copy(body_[update]) ? body_.source_of(original_of(update, 1)) : update;
    if (shift == no_index || !on_every_turn(shift) || !is_shift(body_[shift])) return no_index;
    return original_of(shift, 1) == name ? shift : no_index;
  }

  /// Whether the loop halves a register down to a value at which it ends, or doubles one up to the block's
  /// size, as the loops of reductions and scans do.
  bool shifts_to_an_end(std::uint32_t test, bool leaves_when) {
    const Opcode opcode{body_[test].opcode()};
    if (!is_one_of(opcode.type(), "s32", "u32")) return false;
    // The test may look at the register before the shift or after it.
    std::uint32_t name = original_of(test, 1);
    const std::uint32_t source = body_.source_of(name);
    if (source != no_index && is_shift(body_[source])) name = original_of(source, 1);
    const std::uint32_t shift = shift_of(name);
    if (shift == no_index || (source != no_index && source != shift)) return false;

    const std::string_view how = opcode.modifiers.front();
    if (body_[shift].mnemonic() == "shl")
      return how == (leaves_when ? "ge" : "lt") && is_block_size(test, 2) && grows_past_block(name, shift);
    found_.halved[name] = writes_of(name).update;
    const auto limit = trace(body_, test, 2);
    if (!limit || limit->name != no_index || limit->constant < 0) return false;
    // A signed shift takes a negative number to -1, and no further.
    const std::int64_t all_ones = opcode.type() == "s32" ? -1 : std::int64_t{0xFFFFFFFF};
    return compare(how, 0, limit->constant) == leaves_when &&
           (body_[shift].opcode() != "shr.s32" || compare(how, all_ones, limit->constant) == leaves_when);
  }

  [[nodiscard]] bool is_block_size(std::uint32_t statement, std::size_t operand) const {
    const std::uint32_t source = body_.source_of(body_.name_at(statement, operand));
    return is_bare_name(body_[statement].operands()[operand]) && source != no_index &&
           is_copy(body_[source]) && body_[source].operands()[1].text().starts_with("%ntid.");
  }

  /// Whether a register that is shifted left starts so that it passes any block's size before it overflows.
  [[nodiscard]] bool grows_past_block(std::uint32_t name, std::uint32_t shift) const {
    const std::uint32_t start = writes_of(name).start;
    const auto first = trace_result(body_, start);
    return first && first->name == no_index && first->constant > 0 && first->constant <= largest_block &&
           body_[shift].operands()[2].value() <= 8 && starts_each_run(start);
  }

  /// Whether a statement runs afresh before each entry into the loop.
  [[nodiscard]] bool starts_each_run(std::uint32_t statement) const {
    const Loop& loop = body_.loops.loops[loop_];
    return body_.loops.innermost[body_.block_of[statement]] == loop.parent &&
           body_.dominators.dominates(body_.block_of[statement], loop.header);
  }

  std::optional<std::int64_t> count(std::uint32_t test, bool leaves_when) {
    const Opcode opcode{body_[test].opcode()};
    const auto tested = trace(body_, test, 1), limit = trace(body_, test, 2);
    if (!tested || !limit || tested->name == no_index || limit->name != no_index || limit->constant < 0 ||
        !is_one_of(opcode.type(), "s32", "u32", "s64", "u64") || !on_every_turn(tested->read))
      return std::nullopt;
    if (body_.names[tested->name].writes.size() != 2) return std::nullopt;
    const auto [start, update] = writes_of(tested->name);
    const auto first = trace_result(body_, start), step = trace_result(body_, update);
    const Loop& loop = body_.loops.loops[loop_];
    if (!first || !step || first->name != no_index || step->name != tested->name || !on_every_turn(update) ||
        !on_every_turn(step->read) || !starts_each_run(start))
      return std::nullopt;

    const std::uint32_t read_in = body_.block_of[tested->read], updated_in = body_.block_of[update];
    const bool tested_first =
        read_in == updated_in ? tested->read <= update : body_.dominators.dominates(read_in, updated_in);
    for (std::int64_t turn = 0; turn < most_turns; ++turn) {
      const std::int64_t counter = first->constant + turn * step->constant;
      const std::int64_t value = counter + tested->constant + (tested_first ? 0 : step->constant);
      if (std::min(counter, value) < 0 || std::max(counter, value) > largest_count) break;
      if (compare(opcode.modifiers.front(), value, limit->constant) != leaves_when) continue;
      if (updated_in == loop.header) {
        found_.counters[tested->name] = {body_.flow.blocks[updated_in].begin, update,
                                         std::min(first->constant, counter),
                                         std::max(first->constant, counter)};
      }
      return turn + 1;
    }
    return std::nullopt;
  }

  const Body& body_;
  std::uint32_t loop_;
  CountedLoops& found_;
};

}  // namespace

CountedLoops::CountedLoops(const Body& body) {
  std::vector<std::uint64_t> work(body.loops.loops.size());
  for (std::uint32_t index = 0; index < body.block_of.size(); ++index) {
    const std::uint32_t loop = body.loops.innermost[body.block_of[index]];
    if (loop != no_index)
      work[loop] += is_one_of(body[index].mnemonic(), "call", "nanosleep") ? untimed_work : 1;
  }
  for (std::uint32_t index = 0; index < work.size(); ++index) {
    const Loop& loop = body.loops.loops[index];
    const auto turns = Counter{body, index, *this}.turns();
    const std::uint64_t total = work[index] * static_cast<std::uint64_t>(turns.value_or(1));
    const bool timed = !turns || total > untimed_work;
    if (timed) timed_blocks.push_back(loop.header);
    if (loop.parent != no_index) work[loop.parent] += timed ? work[index] : total;
  }
  for (const Edge& edge : body.loops.irreducible_edges) timed_blocks.push_back(edge.to);
  std::ranges::sort(timed_blocks);
  timed_blocks.erase(std::unique(timed_blocks.begin(), timed_blocks.end()), timed_blocks.end());
}

}  // namespace cuglow::ptx::guarding
