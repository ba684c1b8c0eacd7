#pragma once

// Tells an edit to a mixed file's host code from an edit to its device code.

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace cuglow::source {
class Attempt;
}

namespace cuglow::detail {

struct Fingerprint {
  /// Of the device code's tokens and columns. It leaves out comments and line numbers.
  std::uint64_t device = 0;
  /// Of the host code that decides which template kernels there are.
  std::uint64_t launches = 0;
  std::uint64_t host = 0;
  /// Of all the user's code, for both sides.
  std::uint64_t tokens = 0;
  /// Of the files as they are, comments included.
  std::uint64_t text = 0;
  /// The lines of each of the user's files that have device code, in the order of compiling. Where two
  /// fingerprints agree in `device`, these correspond one to one.
  std::map<std::string, std::vector<std::uint32_t>> lines{};

  /// Adds a file that is linked with the others.
  void add(const Fingerprint& other);
};

Fingerprint fingerprint_of(const source::Attempt& attempt);

}  // namespace cuglow::detail
