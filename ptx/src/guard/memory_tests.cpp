#include "guard/memory_tests.hpp"

#include <cuglow/ptx/demangle.hpp>

#include <algorithm>
#include <cstddef>

#include "guard/layout.hpp"

namespace cuglow::ptx::guarding {
namespace {

using Kind = Site::Kind;

// Kernel parameters are scarce. Further checks work their bounds out on the device.
constexpr std::size_t most_windows = 32;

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

/// The code for one check. It works in 32 bits where the address has no more.
class Test {
 public:
  Test(Writer& writer, const Check& check)
      : writer_(writer),
        check_(check),
        base_(check.base == no_index ? nullptr : &writer.body.names[check.base]),
        narrow_(is_narrow()),
        type_(narrow_ ? "u32" : "u64"),
        address_(narrow_ ? "%cg_x" : "%cg_a"),
        start_(narrow_ ? "%cg_y" : "%cg_b"),
        count_(narrow_ ? "%cg_z" : "%cg_c"),
        site_(writer.add(site())) {}

  /// Whether there is a quick test. Without one, each access is looked up.
  [[nodiscard]] bool is_quick() const { return check_.kind != Kind::any_memory || root() != nullptr; }

  /// Sets %cg_bad if the access is wrong or, for any memory, may be. Otherwise it leaves it as it is.
  [[nodiscard]] Code test() const {
    if (check_.kind == Kind::argument) return against_argument();
    Code code = address();
    if (!is_aligned()) test_alignment(code);
    if (check_.kind == Kind::any_memory) {
      guess_range(code);
    } else {
      object_bounds(code);
    }
    test_bounds(code);
    return code;
  }

  /// Stops the thread or, for any memory, looks the address up.
  [[nodiscard]] Code verdict() const {
    Code code = address();
    const Space space = check_.access().space;
    if (check_.kind == Kind::any_memory) {
      if (space == Space::local || space == Space::constant)
        code("cvta.{}.u64 %cg_a, %cg_a;", name_of(space));
      const std::string size = size_in(code, "%cg_c");
      code += writer_.call(lookup_routine, fmt::format("{}, %cg_a, {}, {}, {}, {}", site_, check_.first, size,
                                                       check_.alignment - 1, reach_of(check_)));
      return code;
    }
    if (check_.kind != Kind::argument) {
      object_bounds(code);
      code("sub.{0} {1}, {1}, {2};", type_, address_, start_);
      if (narrow_) code("cvt.s64.s32 %cg_a, %cg_x;");
    }
    const std::string size = size_in(code, "%cg_c");
    code += writer_.stop(site_, "%cg_a", size);
    return code;
  }

 private:
  [[nodiscard]] bool is_narrow() const {
    const Space space = check_.access().space;
    return check_.kind != Kind::any_memory && space != Space::generic && space != Space::global &&
           check_.span() > 0 && !(base_ && base_->is_register() && size_of_type(base_->variable->type) == 8);
  }

  [[nodiscard]] const Variable& object() const { return *writer_.body.names[check_.value.root].variable; }

  [[nodiscard]] Site site() const {
    Site site{check_.kind, writer_.place_of(check_.members.front().statement)};
    for (const auto& [statement, access, offset] : check_.members)
      site.accesses.push_back({writer_.place_of(statement), access.action, access.space, offset, access.size,
                               access.alignment, access.only_in});
    if (check_.kind == Kind::argument) site.argument = check_.value.root;
    if (check_.kind == Kind::variable) {
      site.object = in_words(object());
      site.object_size = object().size;
    }
    return site;
  }

  [[nodiscard]] Code address() const {
    Code code;
    if (base_ && !base_->is_register()) {
      code += writer_.address_of(*base_->variable, check_.access().space, type_, address_);
    } else if (const std::uint32_t bits = base_ ? 8 * size_of_type(base_->variable->type) : 0;
               base_ && bits != (narrow_ ? 32 : 64)) {
      code("cvt.{}.u{} {}, {};", type_, bits, address_, base_->text);
    } else {
      code("mov.{} {}, {};", type_, address_, base_ ? base_->text : "0");
    }
    if (check_.bias != 0) code("add.{0} {1}, {1}, {2};", type_, address_, check_.bias);
    return code;
  }

  /// The size as an operand, which is `spare` if it is known only at run time.
  std::string size_in(Code& code, std::string_view spare) const {
    if (check_.span() > 0) return std::to_string(check_.span());
    code("cvt.u64.u32 {}, {};", spare, check_.access().size_register);
    return std::string{spare};
  }

  [[nodiscard]] bool is_aligned() const {
    const bool has_object = check_.kind == Kind::variable || check_.kind == Kind::dynamic_shared;
    return check_.alignment == 1 ||
           (has_object && check_.offset_is_aligned() && object().alignment % check_.alignment == 0);
  }

  void test_alignment(Code& code) const {
    code("and.b{} {}, {}, {};", narrow_ ? 32 : 64, count_, address_, check_.alignment - 1);
    code("setp.ne.or.{} %cg_bad, {}, 0, %cg_bad;", type_, count_);
  }

  /// Against the range whose address and size are in `start_` and `count_`.
  void test_bounds(Code& code) const {
    const std::string size = size_in(code, "%cg_origin");
    code("sub.{0} {1}, {2}, {1}; add.{0} {1}, {1}, {3};", type_, start_, address_, check_.first);
    code("sub.{0} {1}, {1}, {2}; add.{0} {1}, {1}, 1; max.s{3} {1}, {1}, 0;", type_, count_, size,
         narrow_ ? 32 : 64);
    code("setp.ge.or.{} %cg_bad, {}, {}, %cg_bad;", type_, start_, count_);
  }

  void object_bounds(Code& code) const {
    if (check_.kind == Kind::all_shared) {
      code += writer_.read_launch("u32", "%cg_z", offsetof(LaunchHeader, shared_bytes));
      code += shared_bounds(writer_.module, "%cg_y", "%cg_z");
      if (!narrow_) code("cvt.u64.u32 %cg_b, %cg_y; cvt.u64.u32 %cg_c, %cg_z;");
      return;
    }
    code += writer_.address_of(object(), check_.access().space, type_, start_);
    if (check_.kind == Kind::variable) return code("mov.{} {}, {};", type_, count_, object().size);
    code += writer_.read_launch("u32", count_, offsetof(LaunchHeader, dynamic_shared_bytes));
  }

  /// The register that holds the pointer from which the address was worked out, or null.
  [[nodiscard]] const Name* root() const {
    const Space space = check_.access().space;
    if (writer_.module.settings.compact || check_.value.origin != Value::Origin::loaded ||
        (space != Space::generic && space != Space::global) || check_.access().only_in == Space::shared)
      return nullptr;
    const Name& name = writer_.body.names[check_.value.root];
    return name.writes.size() == 1 && !writer_.body.nested[name.writes.front()] ? &name : nullptr;
  }

  void guess_range(Code& code) const {
    code("cvt.u32.u64 %cg_x, {}; mul.lo.u32 %cg_x, %cg_x, {}; shr.u32 %cg_x, %cg_x, {};", root()->text,
         hash_factor, hash_shift);
    code("cvt.u64.u32 %cg_b, %cg_x;");
    code += writer_.read_launch("u8", "%cg_x", hash_offset, "%cg_b");
    code("mul.wide.u32 %cg_c, %cg_x, {};", sizeof(MemoryRange));
    code += writer_.read_launch("v2.u64", "{%cg_b, %cg_c}", ranges_offset(true), "%cg_c");
  }

  [[nodiscard]] Code against_argument() const {
    GuardedKernel& kernel = *writer_.kernel;
    Window window{.argument = check_.value.root,
                  .span = check_.span(),
                  .offset = check_.first,
                  .alignment = check_.offset_is_aligned() ? check_.alignment : 1};
    if (const std::optional<Index>& index = check_.index) {
      window.form = index->is_signed ? Window::Form::signed_index : Window::Form::unsigned_index;
      window.scale = index->scale;
      window.offset += index->offset;
    }
    const auto slot =
        static_cast<std::size_t>(std::ranges::find(kernel.windows, window) - kernel.windows.begin());
    if (slot == most_windows || window.span == 0)
      return against_range(argument_slot(kernel, window.argument));
    if (slot == kernel.windows.size()) kernel.windows.push_back(window);

    const std::size_t at = window_offset(kernel, slot);
    Code code;
    if (const std::optional<Index>& index = check_.index) {
      code += writer_.read_launch("u32", "%cg_y", at);
      code += writer_.read_launch("u32", "%cg_z", at + 8);
      code("setp.lt.or.{0}32 %cg_bad, {1}, %cg_y, %cg_bad; setp.gt.or.{0}32 %cg_bad, {1}, %cg_z, %cg_bad;",
           index->is_signed ? 's' : 'u', writer_.body.names[index->name].text);
      return code;
    }
    code += address();
    if (window.alignment != check_.alignment) test_alignment(code);
    code += writer_.read_launch("v2.u64", "{%cg_b, %cg_c}", at);
    code("sub.u64 %cg_b, %cg_a, %cg_b; setp.ge.or.u64 %cg_bad, %cg_b, %cg_c, %cg_bad;");
    return code;
  }

  [[nodiscard]] Code against_range(std::size_t slot) const {
    Code code = address();
    test_alignment(code);
    code += writer_.read_launch("v2.u64", "{%cg_b, %cg_c}",
                                ranges_offset(writer_.kernel->max_ranges > 0) + slot * sizeof(MemoryRange));
    test_bounds(code);
    return code;
  }

  Writer& writer_;
  const Check& check_;
  const Name* base_;
  bool narrow_;
  std::string_view type_, address_, start_, count_;
  std::uint32_t site_;
};

}  // namespace

void write_batch(Writer& writer, const Batch& batch) {
  Code test;
  for (const std::uint32_t statement : batch.hoisted) {
    test("{}", writer.body[statement].text());
    writer.rewriter.replace(writer.body[statement].text(), "");
  }
  const Access& first = batch.checks.front().access();
  const Operand* const predicate = writer.body[batch.position].predicate();
  if (const Check& only = batch.checks.front(); batch.checks.size() == 1 && only.kind == Kind::any_memory &&
                                                writer.module.settings.compact && !predicate &&
                                                first.only_if.empty())
    return writer.insert_before(batch.position, Test{writer, only}.verdict());

  test("mov.pred %cg_bad, 0;");
  Code rare;
  bool resumes = false;
  for (std::size_t at = 0; at < batch.checks.size(); ++at) {
    const Test each{writer, batch.checks[at]};
    const Code quick = each.is_quick() ? each.test() : Code{"mov.pred %cg_bad, 1;\n\t"};
    test += quick;
    // Which of them failed is worked out again, so that the usual path keeps nothing for it.
    resumes |= batch.checks[at].kind == Kind::any_memory;
    const bool is_certain = batch.checks.size() == 1 || (!resumes && at + 1 == batch.checks.size());
    if (!is_certain) rare("{{ mov.pred %cg_bad, 0; {}@!%cg_bad bra $cg_next;", quick.text);
    rare += each.verdict();
    if (!is_certain) rare("$cg_next: }}");
  }
  if (!first.only_if.empty()) test("{} and.pred %cg_bad, %cg_bad, %cg_active;", first.only_if);
  writer.check_before(batch.position, predicate, test, rare,
                      resumes ? Writer::Afterwards::resume : Writer::Afterwards::stopped);
}

}  // namespace cuglow::ptx::guarding
