#pragma once

#include <map>
#include <unordered_set>

#include "guard/accesses.hpp"
#include "guard/values.hpp"

namespace cuglow::ptx::guarding {

struct Member {
  std::uint32_t statement;
  Access access;
  /// From the check's address.
  std::int64_t offset;
};

/// An address that is `root + index * scale + offset`, which one 32-bit comparison can check.
struct Index {
  std::uint32_t name;
  bool is_signed;
  std::int64_t scale;
  std::int64_t offset;
};

/// One test, for accesses at fixed offsets from one address.
struct Check {
  Site::Kind kind = Site::Kind::any_memory;
  /// The address is this name, or 0 for no_index, plus `bias`.
  std::uint32_t base = no_index;
  std::int64_t bias = 0;
  Value value{};
  std::optional<Index> index{};
  std::vector<Member> members{};
  /// The bytes from the address that the members touch.
  std::int64_t first = 0;
  std::int64_t end = 0;
  std::uint32_t alignment = 1;

  [[nodiscard]] const Access& access() const { return members.front().access; }
  [[nodiscard]] std::uint64_t span() const { return static_cast<std::uint64_t>(end - first); }
  /// Whether the address is aligned if its root is.
  [[nodiscard]] bool offset_is_aligned() const {
    return value.multiple % alignment == 0 && bias % alignment == 0;
  }
};

/// Checks that share one branch, so that the loads after it can be issued together.
struct Batch {
  std::uint32_t position = 0;
  /// Address arithmetic that moves up to `position`.
  std::vector<std::uint32_t> hoisted{};
  std::vector<Check> checks{};
};

/// Decides how each memory access of a function is checked.
class Checks {
 public:
  Checks(const Body& body, const Values& values, int architecture, bool compact);

  std::vector<Batch> batches;
  /// Each thing that cannot be checked, with the first statement that does it.
  std::map<std::string, std::uint32_t> unchecked;
  std::size_t proved = 0;
  std::size_t checked = 0;
  /// Whether some address is compared with all of the launch's memory.
  bool looks_up = false;
  /// Whether some address is compared with all of the block's shared memory.
  bool needs_all_shared = false;

 private:
  void add(std::uint32_t statement, Access access);
  [[nodiscard]] Site::Kind kind_for(const Value& value, const Access& access) const;
  [[nodiscard]] bool is_proved(const Check& check) const;
  [[nodiscard]] bool is_maths_scratch(const Check& check) const;
  [[nodiscard]] std::optional<Index> index_of(const Check& check) const;
  bool merge(const Check& check);
  bool hoist(std::uint32_t name, std::uint32_t reader, std::vector<std::uint32_t>& moves) const;

  const Body& body_;
  const Values& values_;
  bool compact_;
  /// The batches from this one on are in the same straight run of code as the next access.
  std::size_t open_ = 0;
  std::unordered_set<std::uint32_t> hoisted_;
  /// While the maths library reduces a large angle, the load from its table.
  std::uint32_t reduction_ = no_index;
};

}  // namespace cuglow::ptx::guarding
