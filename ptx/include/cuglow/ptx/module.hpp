#pragma once

#include <cuglow/ptx/statement.hpp>
#include <cuglow/ptx/variable.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace cuglow::ptx {

/// parse() refuses a longer text.
inline constexpr std::size_t max_text_size = std::size_t{1} << 30;
/// parse() refuses scopes, brackets or expressions nested deeper.
inline constexpr std::size_t max_nesting = 256;

/// Both count from 1; the column counts bytes.
struct Position {
  std::uint32_t line = 1;
  std::uint32_t column = 1;
};

/// The text is not valid PTX. what() is "LINE:COLUMN: CAUSE".
class ParseError : public std::runtime_error {
 public:
  ParseError(Position position, std::string cause);

  [[nodiscard]] Position position() const noexcept { return position_; }
  [[nodiscard]] const std::string& cause() const noexcept { return cause_; }

 private:
  Position position_;
  std::string cause_;
};

/// x, y and z.
using Extent = std::array<std::uint32_t, 3>;

struct LaunchBounds {
  std::optional<Extent> max_threads;           ///< `.maxntid`: it is the product that is limited
  std::optional<Extent> required_threads;      ///< `.reqntid`
  std::optional<Extent> required_cluster;      ///< `.reqnctapercluster`
  std::optional<std::uint32_t> min_blocks;     ///< `.minnctapersm`
  std::optional<std::uint32_t> max_registers;  ///< `.maxnreg`

  /// The most threads that a block may have, if the kernel says.
  [[nodiscard]] std::optional<std::uint64_t> thread_limit() const;
  [[nodiscard]] bool allows(std::uint64_t threads) const;
};

/// A kernel, a device function, or a prototype of either.
struct Function {
  std::string_view name;
  /// The whole definition or prototype.
  std::string_view text{};
  /// With its parentheses. Where there are none, it is empty and lies just after the name.
  std::string_view parameter_text;
  /// With its braces; empty for a prototype.
  std::string_view body_text;
  Linkage linkage = Linkage::internal;
  bool is_kernel = false;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  /// Each directive between the parameters and the body, as written: ".maxntid 256, 1, 1".
  std::vector<std::string_view> directives;
  LaunchBounds bounds;
  /// Without the outermost braces.
  std::vector<Statement> body;

  [[nodiscard]] bool is_defined() const { return !body_text.empty(); }
};

/// Something at the top level of a module, after its header.
struct Item {
  enum class Kind : std::uint8_t { variables, function, section, directive, label };
  Kind kind = Kind::directive;
  std::string_view text{};
  /// Its range in Module::variables or Module::functions.
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

/// A parsed PTX module. It owns its text, and every view and pointer in the model stays valid for as long
/// as it lives, moved or not. Any number of threads may read one.
class Module {
 public:
  struct Storage;
  explicit Module(std::string text);
  Module(Module&&) noexcept;
  Module& operator=(Module&&) noexcept;
  ~Module();

  /// "9.0"
  std::string_view version;
  /// "sm_90a"
  std::string_view target;
  /// The other words of `.target`, such as "debug".
  std::vector<std::string_view> target_options;
  /// 32 where the module does not say.
  std::uint32_t address_size = 32;
  /// From `.version` to the end of `.target` or `.address_size`.
  std::string_view header;

  std::vector<Item> items;
  /// Those at module scope. A function's own are among its statements.
  std::vector<Variable> variables;
  /// Prototypes and definitions, in the order of the text.
  std::vector<Function> functions;
  /// What `.file` calls each index.
  std::map<std::uint32_t, std::string> files;

  /// What was parsed, less a byte-order mark and trailing NULs. A NUL follows it.
  [[nodiscard]] std::string_view text() const;
  /// The definition of `name`, through any `.alias`; failing that its prototype; or null.
  [[nodiscard]] const Function* find_function(std::string_view name) const;
  [[nodiscard]] const Variable* find_variable(std::string_view name) const;
  /// Those that are defined, in the order of the text.
  [[nodiscard]] std::vector<const Function*> kernels() const;
  /// Empty if no `.file` has that index.
  [[nodiscard]] std::string_view file_name(std::uint32_t index) const;
  /// Where `piece`, a view into text(), starts. It counts the lines before it, so it is not for loops.
  [[nodiscard]] Position position_of(std::string_view piece) const;

 private:
  friend class ModuleParser;
  std::unique_ptr<Storage> storage_;
};

/// Reads a whole module, or throws ParseError. Opcodes and directives that it does not know are kept.
/// Time and memory are linear in the text. Any thread may call it.
Module parse(std::string text);

/// The bytes that the inside of a string literal stands for. It undoes octal escapes, and those such as \t.
std::string unescape(std::string_view inside);

}  // namespace cuglow::ptx
