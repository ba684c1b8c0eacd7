#pragma once

// A file and its headers in, one run of tokens out, as nvcc would preprocess them for the device.
//
// NVRTC cannot preprocess without compiling, and which code is the host's cannot be told before macros are
// expanded. The toolkit's device headers are left to NVRTC, which can precompile them: they are read here
// only for their macros, and what each did to the macros is remembered from one edit to the next.

#include <map>
#include <set>
#include <stop_token>
#include <unordered_map>

#include "source/lexed_file.hpp"

namespace cuglow::source {

struct Include {
  std::string name;
  bool quoted = false;
  /// For #include_next.
  bool skips_own_folder = false;
};

struct Header {
  /// Null when there is nothing to read, as for the standard library, whose names come from stand-ins.
  std::shared_ptr<const File> file{};
  bool exists = true;
  /// NVRTC could not have compiled the including file as it is.
  bool is_for_host = false;
};

/// NVRTC's own macros, which only NVRTC can tell of. A question is a name, or a test such as
/// "__has_builtin(x)". The answer is what it expands to, in parentheses; empty means undefined or false.
using BuiltIns = std::map<std::string, std::string, std::less<>>;

struct PreprocessorInput {
  /// Read in turn: those that define macros, those of --pre-include, and last the source.
  std::vector<std::shared_ptr<const File>> files;
  std::function<Header(const File& from, const Include&)> find_header;
  const BuiltIns& built_ins;
  /// Differs whenever the toolkit's headers might come out differently, as with other built-ins.
  std::uint64_t configuration = 0;
  std::stop_token stop{};
};

using MacroTable = std::unordered_map<Name, const Macro*>;

/// A preprocessed source. It owns all that its tokens point to.
struct Unit {
  Tokens tokens;
  /// The directives that bring in the passed-on headers, under the user's macros that those test.
  std::vector<std::string> passed_on;
  /// The macros at the end of the source.
  MacroTable macros;
  std::vector<Diagnostic> warnings;
  /// If there is one, the tokens stop short.
  std::optional<Diagnostic> error;
  /// The #include that `error` is about, if it found no header.
  std::string missing_header;
  /// Questions that the built-ins did not answer, and that were taken as undefined. Ask, and start again.
  std::set<std::string> questions;
  bool includes_host_header = false;
  /// Of the user's code that only the host's pass would see, as behind #ifndef __CUDA_ARCH__.
  std::uint64_t host_branches = 0;

  std::map<std::string, std::shared_ptr<LexedFile>, std::less<>> files;
  TextStore store;
};

/// What reading one passed-on header did.
struct HeaderEffect {
  /// Null for an #undef.
  std::vector<std::pair<Name, const Macro*>> changes;
  /// The user's macros that it looked at.
  std::set<Name> tested;
  std::vector<Name> marked_once;
  std::vector<std::shared_ptr<LexedFile>> files;
};

/// What is worth keeping from one edit to the next. One thread at a time.
struct PreprocessorMemory {
  std::unordered_map<std::string, std::shared_ptr<LexedFile>> lexed;
  /// By a hash of the header's name and of every change to the macros before it.
  std::unordered_map<std::uint64_t, HeaderEffect> effects;
};

/// After a stop request the result is incomplete.
std::unique_ptr<Unit> preprocess(const PreprocessorInput& input, PreprocessorMemory& memory);

}  // namespace cuglow::source
