#pragma once

// The standby build reads each of the source's numbers from one table in constant memory. This gathers them
// into that table, and works out what the table must hold for a later text.

#include <cuglow/ptx/module.hpp>

#include "live/program_text.hpp"
#include "source/numbers/choice.hpp"

namespace cuglow::detail {

class NumberTable {
 public:
  static constexpr const char* symbol = "__cuglow_numbers";
  /// Half of a module's constant memory.
  static constexpr std::size_t most_numbers = 4096;

  using Values = std::vector<std::uint64_t>;
  /// By id. The index of each one's file is into ProgramText::files.
  using Candidates = std::map<std::uint32_t, source::NumberChoice::Moved>;

  explicit NumberTable(std::shared_ptr<const ProgramText> text);

  /// PTX with a variable for each number in, PTX with one table out. A number that no instruction reads gets
  /// no slot. Empty if there are too many, or if a number has been used for more than its value.
  std::optional<std::string> gather(const ptx::Module& module, const Candidates& candidates);

  [[nodiscard]] const std::shared_ptr<const ProgramText>& text() const { return text_; }
  [[nodiscard]] bool is_empty() const { return slots_.empty(); }

  /// Empty unless `edited` differs from text() in nothing but comments, spacing and numbers that have a slot.
  [[nodiscard]] std::optional<Values> values_for(const ProgramText& edited) const;

 private:
  struct Slot {
    std::size_t index;
    source::Number::Type type;
  };

  std::shared_ptr<const ProgramText> text_;
  /// Whether the code can see the numbers of its own lines.
  bool knows_its_lines_ = false;
  /// By the index of the file and of the literal.
  std::map<std::pair<std::size_t, std::size_t>, Slot> slots_;
};

}  // namespace cuglow::detail
