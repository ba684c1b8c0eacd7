// One module in, several relocatable modules out. The compiler numbers labels and stack frames across the
// whole module, so adding one function would change the text of every later one. Here each function's are
// numbered from zero, and comments and line numbers are left out.

#include <fmt/core.h>
#include <cuglow/ptx/link.hpp>

#include <algorithm>
#include <bit>
#include <set>
#include <unordered_map>

#include "link/separate.hpp"
#include "link/words.hpp"

namespace cuglow::ptx {
namespace {

/// A function with this much text is a piece by itself, and smaller ones are gathered to about this size.
/// That keeps the assembler's start-up, which is paid for each piece, a small part of its time.
constexpr std::size_t piece_bytes = 4096;

/// A declaration from after its linkage, such as ".visible", to its end.
std::string_view without_linkage(std::string_view text, Linkage linkage) {
  return linkage == Linkage::internal ? text : text.substr(text.find('.', 1));
}

std::string_view up_to(std::string_view text, std::string_view part) {
  return text.substr(0, static_cast<std::size_t>(part.data() - text.data()));
}

bool can_split(const Module& module) {
  const auto is_plain = [&](const Item& item) {
    if (item.kind == Item::Kind::variables) {
      const Variable& variable = module.variables[item.first];
      return item.count == 1 && variable.linkage != Linkage::common && !variable.managed &&
             variable.type_class() != TypeClass::opaque;
    }
    return item.kind == Item::Kind::function || is_string_section(item) || item.text.starts_with(".file");
  };
  return module.target_options.empty() && std::ranges::all_of(module.items, is_plain);
}

/// Text, and the indices of the module's symbols that it names.
struct SymbolCode {
  std::string text;
  std::set<std::size_t> uses;
  bool names_shared = false;
  bool names_constant = false;

  void note(Space space) {
    names_shared |= space == Space::shared;
    names_constant |= space == Space::constant;
  }
};

class Splitter {
 public:
  explicit Splitter(const Module& module) : module_{module} {
    for (const Item& item : module.items) {
      if (item.kind == Item::Kind::variables) add_variable(item, module.variables[item.first]);
      if (item.kind == Item::Kind::function) add_function(module.functions[item.first]);
    }
  }

  [[nodiscard]] Pieces pieces() const {
    std::vector<std::string> pieces;
    std::vector<std::size_t> variables, small_functions, rest;
    std::vector<SymbolCode> codes(symbols_.size());
    std::size_t small_bytes = 0;
    bool are_variables_for_the_rest = false;
    for (std::size_t index = 0; index < symbols_.size(); ++index) {
      const Symbol& symbol = symbols_[index];
      if (symbol.head.empty()) continue;
      codes[index] = code_of(symbol);
      const bool is_for_the_rest = codes[index].names_shared || codes[index].names_constant;
      // A kernel's shared memory is laid out with that of all it calls, and the kernel may be in a cached
      // piece.
      if (codes[index].names_shared && symbol.function && !symbol.function->is_kernel) return {};
      if (!symbol.function) {
        variables.push_back(index);
        are_variables_for_the_rest |= is_for_the_rest;
      } else if (is_for_the_rest) {
        rest.push_back(index);
      } else if (codes[index].text.size() >= piece_bytes) {
        pieces.push_back(piece_of({index}, codes));
      } else {
        small_functions.push_back(index);
        small_bytes += codes[index].text.size();
      }
    }
    // A function's name decides its piece, so adding one does not move the others.
    std::vector<std::vector<std::size_t>> groups(std::bit_ceil(small_bytes / piece_bytes + 1));
    for (const std::size_t index : small_functions)
      groups[std::hash<std::string_view>{}(symbols_[index].function->name) % groups.size()].push_back(index);
    if (are_variables_for_the_rest) {
      rest.insert(rest.end(), variables.begin(), variables.end());
      std::ranges::sort(rest);
    } else {
      groups.push_back(variables);
    }
    for (const std::vector<std::size_t>& group : groups) {
      if (!group.empty()) pieces.push_back(piece_of(group, codes));
    }
    return {std::move(pieces), rest.empty() ? "" : piece_of(rest, codes)};
  }

 private:
  struct Symbol {
    /// Without its linkage, its initialiser, its body and its semicolon.
    std::string declaration;
    /// What defines it, without its linkage and its body. Empty if the module only declares it.
    std::string_view head{};
    /// Null for a variable.
    const Function* function = nullptr;
    Space space = Space::generic;
  };

  Symbol& symbol_named(std::string_view name) {
    const auto [entry, is_new] = index_.try_emplace(name, symbols_.size());
    return is_new ? symbols_.emplace_back() : symbols_[entry->second];
  }

  void add_variable(const Item& item, const Variable& variable) {
    Symbol& symbol = symbol_named(variable.name);
    if (!symbol.head.empty()) return;
    symbol.declaration =
        fmt::format("{} {}", without_linkage(variable.qualifiers, variable.linkage), variable.name);
    symbol.space = variable.space;
    for (const std::uint64_t length : variable.dimensions)
      symbol.declaration += length == 0 ? "[]" : fmt::format("[{}]", length);
    if (variable.linkage != Linkage::external) symbol.head = without_linkage(item.text, variable.linkage);
  }

  void add_function(const Function& function) {
    Symbol& symbol = symbol_named(function.name);
    if (!symbol.head.empty()) return;
    const std::string_view text = without_linkage(function.text, function.linkage);
    const std::string_view head =
        function.is_defined() ? up_to(text, function.body_text) : text.substr(0, text.rfind(';'));
    symbol = {std::string{head}, function.is_defined() ? head : "", &function};
  }

  [[nodiscard]] SymbolCode code_of(const Symbol& symbol) const {
    std::string text = fmt::format(".visible {}\n", symbol.head);
    std::unordered_map<std::string_view, std::size_t> numbers;
    SymbolCode code;
    if (symbol.function) {
      text += "{\n";
      for (const Statement& statement : symbol.function->body) {
        if (statement.kind() == StatementKind::location) continue;
        text.append(statement.text()) += '\n';
        for (const Variable& own : statement.variables()) code.note(own.space);
        if (const std::string_view name = numbered_name(statement); !name.empty())
          numbers.try_emplace(name, numbers.size());
      }
      text += "}\n";
    }

    std::string_view rest = text;
    for (const std::string_view word : words_of(text)) {
      if (const auto number = numbers.find(word); number != numbers.end()) {
        const std::string_view before = up_to(rest, word);
        code.text.append(before).append("$piece_").append(std::to_string(number->second));
        rest.remove_prefix(before.size() + word.size());
      } else if (const auto used = index_.find(word); used != index_.end()) {
        code.uses.insert(used->second);
        code.note(symbols_[used->second].space);
      }
    }
    code.text += rest;
    return code;
  }

  /// The name that a statement gives to a label, a prototype, a list of targets or the stack frame.
  static std::string_view numbered_name(const Statement& statement) {
    if (statement.variables().size() == 1 && statement.variables().front().name.starts_with("__local_depot"))
      return statement.variables().front().name;
    const StatementKind kind = statement.kind();
    return kind == StatementKind::label || kind == StatementKind::prototype || kind == StatementKind::targets
               ? statement.name()
               : std::string_view{};
  }

  /// `members` is in ascending order.
  [[nodiscard]] std::string piece_of(const std::vector<std::size_t>& members,
                                     const std::vector<SymbolCode>& codes) const {
    // By their text, since the order of the module's own declarations changes with each edit.
    std::set<std::string> declarations;
    std::vector<std::string_view> variables, functions;
    for (const std::size_t member : members) {
      (symbols_[member].function ? functions : variables).push_back(codes[member].text);
      for (const std::size_t used : codes[member].uses) {
        if (!std::ranges::binary_search(members, used)) {
          declarations.insert(fmt::format(".extern {};\n", symbols_[used].declaration));
        } else if (symbols_[used].function && used != member) {
          declarations.insert(fmt::format(".visible {};\n", symbols_[used].declaration));
        }
      }
    }
    // An initialiser may name only earlier variables, so those keep their order.
    std::ranges::sort(functions);
    std::string text = fmt::format("{}\n", module_.header);
    for (const std::string& declaration : declarations) text += declaration;
    for (const std::string_view definition : variables) text += definition;
    for (const std::string_view definition : functions) text += definition;
    return text;
  }

  const Module& module_;
  std::vector<Symbol> symbols_;
  std::unordered_map<std::string_view, std::size_t> index_;
};

}  // namespace

Pieces split(const Module& module) { return can_split(module) ? Splitter{module}.pieces() : Pieces{}; }

}  // namespace cuglow::ptx
