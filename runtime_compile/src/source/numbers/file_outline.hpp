#pragma once

// One file's text in; out, its tokens, its numbers, where its function bodies are, and hashes that tell what
// kind of change an edit is. The file is not preprocessed, so a macro or an #if that hides a brace can
// mislead it.

#include "source/numbers/number.hpp"
#include "source/token.hpp"

namespace cuglow::source {

class FileOutline {
 public:
  /// Where a token stands.
  enum class Context : std::uint8_t {
    /// In a namespace or a class, outside the functions' bodies.
    declarations,
    /// In the body of a function that is marked __device__ or __global__.
    device_body,
    unmarked_body,
    /// In a body that can decide a type: the function is constexpr, or its result is `auto`.
    constant_body,
    macro_body,
    /// In any other directive, or in the start of a #define.
    directive,
  };

  /// A numeric literal whose value is known, with the minus sign before it if that cannot be a subtraction.
  struct Literal {
    /// The index of its digits in `tokens`.
    std::size_t token;
    /// Empty if it has none.
    std::string_view sign;
    Number value;
  };

  /// Throws Refusal for a file with too many tokens.
  explicit FileOutline(std::string source_text);
  FileOutline(const FileOutline&) = delete;
  FileOutline& operator=(const FileOutline&) = delete;

  [[nodiscard]] std::string_view text() const { return file_.text; }
  [[nodiscard]] bool is_in_directive(std::size_t token) const {
    return contexts[token] >= Context::macro_body;
  }

  /// A literal's minus sign is left out, so files of one shape have tokens that correspond one to one.
  Tokens tokens;
  std::vector<Context> contexts;
  std::vector<Literal> literals;
  /// The index of each function body's opening brace.
  std::vector<std::size_t> body_starts;

  /// Of everything but comments, spacing, and the literals' values.
  std::uint64_t shape = 0;
  /// Of everything but comments and spacing.
  std::uint64_t code = 0;
  /// As `code`, without the bodies that cannot decide a type.
  std::uint64_t interface = 0;

 private:
  void take_tokens(const Tokens& lexed);
  void find_bodies();
  void hash();

  File file_;
  TextStore store_;
};

}  // namespace cuglow::source
