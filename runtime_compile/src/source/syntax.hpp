#pragma once

// Preprocessed tokens in; the same with their brackets paired out.

#include <unordered_set>

#include "source/token.hpp"

namespace cuglow::source {

/// Of a token or a declaration.
using Index = std::uint32_t;
inline constexpr Index no_index = ~Index{0};

struct Range {
  Index begin = 0;
  Index end = 0;

  [[nodiscard]] bool empty() const { return begin >= end; }
  [[nodiscard]] bool contains(Index index) const { return index >= begin && index < end; }
};

class Syntax {
 public:
  /// Leaves out the pragmas that are for the host's compiler. Throws Refusal if the brackets do not pair up.
  explicit Syntax(TokenSpan tokens);

  [[nodiscard]] Index size() const { return static_cast<Index>(tokens_.size()); }
  /// Out of range, a token with no text.
  [[nodiscard]] const Token& operator[](Index index) const {
    return index < size() ? tokens_[index] : nothing_;
  }
  [[nodiscard]] TokenSpan operator[](Range range) const {
    return range.empty() ? TokenSpan{} : TokenSpan{tokens_}.subspan(range.begin, range.end - range.begin);
  }
  /// The other bracket of a pair; for any other token, `index`.
  [[nodiscard]] Index partner(Index index) const { return index < size() ? partners_[index] : index; }
  /// The token after this one or, if it opens a bracket, after the closing one.
  [[nodiscard]] Index next(Index index) const { return std::max(index, partner(index)) + 1; }
  /// What stands between the bracket at `open` and its partner.
  [[nodiscard]] Range inside(Index open) const { return {open + 1, partner(open)}; }
  /// Whether the <<< of a kernel launch starts here.
  [[nodiscard]] bool starts_launch(Index index) const;

 private:
  Tokens tokens_;
  std::vector<Index> partners_;
  Token nothing_;
};

/// Tells lists of template arguments from comparisons. Only a compiler can be sure, so this goes by which
/// names have been declared as templates, and then by spacing.
class AngleBrackets {
 public:
  explicit AngleBrackets(const Syntax& syntax) : syntax_{syntax} {}

  void add_template(Name name) { templates_.insert(name); }
  [[nodiscard]] bool is_template(Name name) const { return templates_.contains(name); }
  /// The token after the ">" that closes the "<" at `open`; `open + 1` if none does.
  Index skip(Index open);
  /// The parts of a list that commas separate.
  std::vector<Range> split(Range list);

 private:
  [[nodiscard]] bool opens_list(Index index) const;

  const Syntax& syntax_;
  std::unordered_set<Name> templates_;
  /// Template parameters that are numbers.
  std::unordered_set<Name> values_;
  /// Where the last search failed. It is not searched again, or a long row of "<" would take quadratic time.
  Range unclosed_;
};

}  // namespace cuglow::source
