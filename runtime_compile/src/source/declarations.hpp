#pragma once

// Tokens in, a tree of declarations out: where each starts and ends, what it names, and whether it is marked
// for the device. This is no C++ parser. It knows nothing of types, never looks into a function's body, and
// accepts any tokens, so that it cannot refuse what a compiler takes.

#include <unordered_map>

#include "source/syntax.hpp"

namespace cuglow::source {

struct Declaration {
  enum class Kind : std::uint8_t {
    /// A namespace, or an extern "C" block.
    scope,
    /// A class, struct or union with its body.
    record,
    function,
    variable,
    /// An alias, an enum, a using-declaration, or a class without its body.
    type,
    /// It affects what follows without being named: `using namespace`, a pragma, `public:`.
    directive,
    assertion,
  };

  Kind kind = Kind::variable;
  Index parent = no_index;
  /// The declarations inside this one are those after it, up to here.
  Index members_end = 0;
  Range all{};
  /// The first token after any `template <...>`.
  Index head = 0;
  /// Of the innermost `template <...>`, without the brackets.
  Range template_parameters{};
  /// Without the parentheses.
  Range parameters{};
  /// With its braces, and a constructor's initialisers or a class's bases.
  Range body{};
  /// Of variables, each with its "=" or its brackets.
  std::vector<Range> initialisers{};
  /// The token of the first name. For an operator, that is "operator".
  Index name_token = no_index;
  std::vector<Name> names{};
  /// X in `void X::f() {}`, and otherwise 0.
  Name owner = 0;

  bool marked_host = false;
  /// By __device__, __global__, __constant__, __shared__ or __managed__.
  bool marked_device = false;
  bool is_kernel = false;
  bool is_template = false;
  bool is_specialisation = false;
  /// As in `template void f<int>();`.
  bool is_instantiation = false;
  bool is_constexpr = false;
  bool is_const = false;
  /// Its type is `auto`, and so depends on its body or initialiser.
  bool is_deduced = false;
  bool is_virtual = false;
  bool is_friend = false;
  bool is_operator = false;
  /// As in `= default`, `= delete` and `= 0`.
  bool is_assigned = false;

  [[nodiscard]] Name name() const { return names.empty() ? 0 : names.front(); }
  [[nodiscard]] bool is_function() const { return kind == Kind::function; }
};

/// Reads one declaration that is no scope or directive, from `range.begin`. It leaves a class's members
/// unread.
Declaration read_declaration(const Syntax& syntax, AngleBrackets& angles, Range range);

class Tree {
 public:
  /// Throws Refusal. `main` is the source, as opposed to its headers.
  Tree(TokenSpan tokens, const File* main);
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  [[nodiscard]] const Syntax& syntax() const { return syntax_; }
  /// A copy to go on with, which knows every template.
  [[nodiscard]] AngleBrackets angles() const { return angles_; }
  /// Declarations are numbered in the order of the text.
  [[nodiscard]] Index size() const { return static_cast<Index>(declarations_.size()); }
  [[nodiscard]] const Declaration& operator[](Index index) const { return declarations_[index]; }
  /// Those that declare this name, in any scope.
  [[nodiscard]] std::span<const Index> named(Name name) const;

  /// The token at which to report on a declaration.
  [[nodiscard]] const Token& place_of(const Declaration& declaration) const;
  [[nodiscard]] bool is_users(const Declaration& declaration) const {
    return place_of(declaration).is_users();
  }
  [[nodiscard]] bool is_in_main_file(const Declaration& declaration) const {
    return place_of(declaration).file == main_;
  }
  [[nodiscard]] bool is_member(const Declaration& declaration) const;
  /// Whether a function of this name is marked for the device, in any scope.
  [[nodiscard]] bool has_device_function(Name name) const { return device_functions_.contains(name); }
  [[nodiscard]] bool has_class(Name name) const { return classes_.contains(name); }
  /// The same for two declarations of one function, in a class and outside it, and for overloads.
  [[nodiscard]] Name qualified_name(const Declaration& declaration) const;
  /// A hash of a declaration's tokens and its scope's name, which finds it again after an edit elsewhere.
  [[nodiscard]] std::uint64_t key_of(const Declaration& declaration) const;
  /// A hash of all the user's declarations without the bodies of their ordinary functions.
  [[nodiscard]] std::uint64_t interface() const;

 private:
  void read_scope(Range range, Index parent);
  [[nodiscard]] Declaration read_item(Range range);

  Syntax syntax_;
  AngleBrackets angles_{syntax_};
  const File* main_;
  std::vector<Declaration> declarations_;
  std::unordered_map<Name, std::vector<Index>> by_name_;
  std::unordered_set<Name> device_functions_;
  std::unordered_set<Name> classes_;
};

}  // namespace cuglow::source
