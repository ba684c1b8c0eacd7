#include "guard/memory_tests.hpp"

#include <cuglow/ptx/demangle.hpp>

#include <cstddef>
#include <limits>

#include "guard/layout.hpp"
#include "guard/lookup.hpp"
#include "guard/windows.hpp"

namespace cuglow::ptx::guarding {
namespace {

using Kind = Site::Kind;

std::string in_words(const Variable& variable) {
  if (variable.name.starts_with("__local_depot")) return "the function's local variables";
  if (variable.space == Space::param) return "a parameter";
  std::string name = demangle(variable.name);
  if (const std::size_t scope = name.rfind("::");
      variable.name.starts_with("_ZZ") && scope != std::string::npos)
    name.erase(0, scope + 2);
  const std::string_view kind = variable.space == Space::constant ? "constant" : name_of(variable.space);
  return fmt::format("{} variable '{}'", kind, name);
}

/// Whether a pointer was read from the device's memory, where it most likely leads to a declared range. One
/// from anywhere else, such as a function's parameter or the stack, may well be an argument of the launch.
bool is_from_device_memory(const FunctionPlan& function, Value pointer) {
  constexpr int most_loads = 8;
  for (int step = 0; step < most_loads && pointer.origin == Value::Origin::loaded; ++step) {
    const std::vector<std::uint32_t>& writes = function.body.names[pointer.root].writes;
    if (writes.size() != 1 || function.body[writes.front()].mnemonic() != "ld") return false;
    const Space space = Opcode{function.body[writes.front()].opcode()}.space();
    if (space != Space::generic) return space == Space::global || space == Space::constant;
    pointer = function.values.at(writes.front(), 1);
    if (pointer.origin == Value::Origin::argument || pointer.origin == Value::Origin::field) return true;
  }
  return false;
}

}  // namespace

MemoryTest::MemoryTest(Writer& writer, const Check& of)
    : check(of),
      writer_(writer),
      window_(claim_window(writer, of)),
      base_(check.base == no_index ? nullptr : &writer.body.names[check.base]),
      narrow_(is_narrow()),
      type_(narrow_ ? "u32" : "u64"),
      address_(narrow_ ? "%cg_x" : "%cg_a"),
      start_(narrow_ ? "%cg_y" : "%cg_b"),
      count_(narrow_ ? "%cg_z" : "%cg_c"),
      site_(writer.add(site())) {}

Code MemoryTest::test() const {
  if (window_ && check.index) return test_index(writer_, *window_, *check.index);
  Code code = address();
  if (!is_aligned()) {
    code("and.b{} {}, {}, {};", narrow_ ? 32 : 64, count_, address_, check.alignment - 1);
    code("setp.ne.or.{} %cg_bad, {}, 0, %cg_bad;", type_, count_);
  }
  if (window_) {
    code += test_address(writer_, *window_);
    return code;
  }
  if (check.kind != Kind::any_memory) {
    object_bounds(code);
    test_bounds(code);
    return code;
  }
  if (!guess_range(code)) return {"mov.pred %cg_bad, 1;\n\t"};
  test_guess(code);
  return code;
}

bool MemoryTest::has_rough_test() const {
  // With a negative offset, it would always fail for a pointer to the start of its range.
  return window_ && check.index && check.index->offset + check.first >= 0;
}

Code MemoryTest::rough_test() const {
  return window_ && check.index && has_rough_test() ? test_index_from_zero(writer_, *window_, *check.index)
                                                    : test();
}

Code MemoryTest::verdict() const {
  Code code = address();
  const Space space = check.access().space;
  if (check.kind == Kind::any_memory) {
    if (space == Space::local || space == Space::constant) code("cvta.{}.u64 %cg_a, %cg_a;", name_of(space));
    const std::string size = size_in(code, "%cg_c");
    code += look_up(writer_, check, site_, size);
    return code;
  }
  if (check.kind != Kind::argument) {
    object_bounds(code);
    code("sub.{0} {1}, {1}, {2};", type_, address_, start_);
    if (narrow_) code("cvt.s64.s32 %cg_a, %cg_x;");
  }
  const std::string size = size_in(code, "%cg_c");
  code += writer_.stop(site_, "%cg_a", size);
  return code;
}

bool MemoryTest::is_narrow() const {
  const Space space = check.access().space;
  if (check.kind == Kind::any_memory || space == Space::generic || space == Space::global ||
      check.span() == 0)
    return false;
  const bool is_wide = base_ && base_->is_register() && size_of_type(base_->variable->type) == 8;
  // The upper half of such an address says nothing new if its offset is known to be small.
  return !is_wide || (check.can_only_overrun(writer_.body) && check.value.offset &&
                      check.value.offset->highest + check.end <= std::numeric_limits<std::int32_t>::max());
}

Site MemoryTest::site() const {
  Site site{check.kind, writer_.place_of(check.members.front().statement)};
  for (const auto& [statement, access, offset] : check.members)
    site.accesses.push_back({writer_.place_of(statement), access.action, access.space, offset, access.size,
                             access.alignment, access.only_in});
  if (check.has_launch_bounds()) site.argument = check.value.root;
  if (check.has_launch_bounds() && check.kind != Kind::argument) site.field = check.value.field_offset;
  if (check.kind == Kind::variable) {
    site.object = in_words(object());
    site.object_size = object().size;
  }
  return site;
}

Code MemoryTest::address() const {
  Code code;
  if (const std::optional<Index>& index = check.index) {
    code += load_pointer("%cg_a");
    code("mad.wide.{}32 %cg_a, {}, {}, %cg_a;", index->is_signed ? 's' : 'u',
         writer_.body.names[index->name].text, index->scale);
    if (index->offset != 0) code("add.u64 %cg_a, %cg_a, {};", index->offset);
  } else if (base_ && !base_->is_register()) {
    code += writer_.address_of(*base_->variable, check.access().space, type_, address_);
  } else if (const std::uint32_t bits = base_ ? 8 * size_of_type(base_->variable->type) : 0;
             base_ && bits != (narrow_ ? 32 : 64)) {
    code("cvt.{}.u{} {}, {};", type_, bits, address_, base_->text);
  } else {
    code("mov.{} {}, {};", type_, address_, base_ ? base_->text : "0");
  }
  if (check.bias != 0) code("add.{0} {1}, {1}, {2};", type_, address_, check.bias);
  return code;
}

/// The argument or the field from which the address was worked out.
Code MemoryTest::load_pointer(std::string_view into) const {
  Code code;
  code("ld.param.u64 {}, [{}+{}];", into, writer_.body.function.parameters[check.value.root].name,
       check.value.field_offset);
  return code;
}

/// The size as an operand, which is `spare` if it is known only at run time.
std::string MemoryTest::size_in(Code& code, std::string_view spare) const {
  if (check.span() > 0) return std::to_string(check.span());
  code("cvt.u64.u32 {}, {};", spare, check.access().size_register);
  return std::string{spare};
}

/// Whether the test can leave alignment out. A window is empty if its pointer is misaligned.
bool MemoryTest::is_aligned() const {
  const bool has_object = check.kind == Kind::variable || check.kind == Kind::dynamic_shared;
  return check.alignment == 1 || (check.offset_is_aligned() &&
                                  (window_ || (has_object && object().alignment % check.alignment == 0)));
}

/// Against the range whose address and size are in `start_` and `count_`.
void MemoryTest::test_bounds(Code& code) const {
  const std::string size = size_in(code, "%cg_origin");
  code("sub.{0} {1}, {2}, {1}; add.{0} {1}, {1}, {3};", type_, start_, address_, check.first);
  code("sub.{0} {1}, {1}, {2}; add.{0} {1}, {1}, 1; max.s{3} {1}, {1}, 0;", type_, count_, size,
       narrow_ ? 32 : 64);
  code("setp.ge.or.{} %cg_bad, {}, {}, %cg_bad;", type_, start_, count_);
}

/// A shorter test_bounds(). It compares with signs, so it needs a range that is all zeros if it is empty.
void MemoryTest::test_guess(Code& code) const {
  const std::string size = size_in(code, "%cg_origin");
  code("add.u64 %cg_c, %cg_b, %cg_c; sub.u64 %cg_c, %cg_c, {}; add.u64 %cg_origin, %cg_a, {};", size,
       check.first);
  code(
      "setp.lt.or.s64 %cg_bad, %cg_origin, %cg_b, %cg_bad; setp.gt.or.s64 %cg_bad, %cg_origin, %cg_c, "
      "%cg_bad;");
}

void MemoryTest::object_bounds(Code& code) const {
  if (check.kind == Kind::argument) {
    const GuardedKernel& kernel = *writer_.kernel;
    code += writer_.read_launch(
        "v2.u64", "{%cg_b, %cg_c}",
        ranges_offset(kernel.looks_up) + argument_slot(kernel, check.value.root) * sizeof(MemoryRange));
    return;
  }
  if (check.kind == Kind::all_shared) {
    code += writer_.read_launch("u32", "%cg_z", offsetof(LaunchHeader, shared_bytes));
    code += shared_bounds(writer_.module, "%cg_y", "%cg_z");
    if (!narrow_) code("cvt.u64.u32 %cg_b, %cg_y; cvt.u64.u32 %cg_c, %cg_z;");
    return;
  }
  code += writer_.address_of(object(), check.access().space, type_, start_);
  if (check.kind == Kind::variable) return code("mov.{} {}, {};", type_, count_, object().size);
  code += writer_.read_launch("u32", count_, offsetof(LaunchHeader, dynamic_shared_bytes));
}

/// Loads the range that starts at the pointer from which the address was worked out, if that is at hand.
bool MemoryTest::guess_range(Code& code) const {
  if (writer_.module.settings.compact || !check.may_be_global()) return false;
  if (check.value.origin == Value::Origin::field) {
    code += load_pointer("%cg_b");
  } else if (check.value.origin == Value::Origin::loaded) {
    const Name& root = writer_.body.names[check.value.root];
    if (root.writes.size() != 1 || writer_.body.nested[root.writes.front()]) return false;
    code("mov.u64 %cg_b, {};", root.text);
  } else {
    return false;
  }
  code("{{ mov.b64 {{%cg_y, %cg_x}}, %cg_b; mul.lo.u32 %cg_x, %cg_x, {};", high_hash_factor);
  code("mad.lo.u32 %cg_x, %cg_y, {}, %cg_x;", hash_factor);
  if (!is_from_device_memory(writer_.plan, check.value)) guess_among_arguments(code);
  guess_among_declared(code);
  code("$cg_guessed: }}");
  return true;
}

/// With the pointer's hash in %cg_x and its low half in %cg_y. It leaves for $cg_guessed if it finds a range.
void MemoryTest::guess_among_arguments(Code& code) const {
  code(".reg .pred %cg_hit; shr.u32 %cg_z, %cg_x, {}; cvt.u64.u32 %cg_b, %cg_z;", hash_shift);
  code += writer_.read_launch("u8", "%cg_z", hash_offset, "%cg_b");
  code("mul.wide.u32 %cg_c, %cg_z, {};", sizeof(MemoryRange));
  code += writer_.read_launch("v2.u64", "{%cg_b, %cg_c}", ranges_offset(true), "%cg_c");
  code("cvt.u32.u64 %cg_z, %cg_b; setp.eq.u32 %cg_hit, %cg_z, %cg_y; @%cg_hit bra $cg_guessed;");
}

/// With the pointer's hash in %cg_x. ranges.cpp describes the index that this reads.
void MemoryTest::guess_among_declared(Code& code) const {
  code += writer_.read_launch("v2.u64", "{%cg_b, %cg_c}", offsetof(LaunchHeader, index));
  // Shifting in ones makes the bucket's number count back from the head.
  code("cvt.u32.u64 %cg_z, %cg_c; shf.r.clamp.b32 %cg_y, %cg_x, -1, %cg_z;");
  code("mad.wide.s32 %cg_c, %cg_y, {}, %cg_b; ld.global.nc.u32 %cg_y, [%cg_c];", seed_size);
  code("mul.lo.u32 %cg_x, %cg_x, %cg_y; shr.u32 %cg_x, %cg_x, %cg_z;");
  code("mad.wide.u32 %cg_c, %cg_x, {}, %cg_b;", sizeof(MemoryRange));
  code("ld.global.nc.v2.u64 {{%cg_b, %cg_c}}, [%cg_c+{}];", sizeof(IndexHead));
}

}  // namespace cuglow::ptx::guarding
