#pragma once

// The user's options in, the same sorted by who obeys them out. NVRTC accepts some options and then does
// nothing about them, because cuglow asks it for PTX and assembles that separately.

#include <cuglow/compiler.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace cuglow::compiler {

/// The options for one file.
struct SettledOptions : CompileOptions {
  /// Takes -I, -include, --maxrregcount and -Xptxas out of the extra options, and makes folders absolute.
  explicit SettledOptions(CompileOptions given);

  std::vector<std::string> pre_includes;
  /// 0 is no limit.
  int max_registers = 0;
  std::vector<std::string> assembler_options;
  /// An error for each option that cannot be obeyed.
  std::vector<Diagnostic> refusals;

  [[nodiscard]] bool has_option(std::string_view long_name, std::string_view short_name) const;
  /// Whether other files, linked by cuglow or by the user, may define what this one only declares.
  [[nodiscard]] bool is_relocatable() const;
  bool operator==(const SettledOptions&) const = default;
};

/// Removes an option from `words` in each of its spellings, and returns its values.
std::vector<std::string> extract_option(std::vector<std::string>& words, std::string_view long_name,
                                        std::string_view short_name);

/// Gives `.maxnreg` to each kernel that has no limit or launch bounds of its own, as --maxrregcount means.
std::string with_register_limit(std::string ptx, int max_registers);

/// Options for ptxas travel in the PTX, as comments, so that whoever assembles it with cuglow obeys them.
std::string with_assembler_options(std::string ptx, const std::vector<std::string>& options);
std::vector<std::string> assembler_options_in(std::string_view ptx);

/// Adds one of NVRTC's options, for the linked files that have flags of their own too.
void add_option_for_every_file(CompileOptions& options, const std::string& word);

}  // namespace cuglow::compiler
