#pragma once

// What NVRTC's messages have taught about one source. With none, a selection goes by marks and names alone.

#include <map>
#include <set>
#include <utility>

#include "source/token.hpp"

namespace cuglow::source {

/// A declaration or a statement that NVRTC could not compile, and that is given up step by step.
struct Setback {
  static constexpr int without_body = 1;
  static constexpr int left_out = 2;

  int level = 0;
  /// What NVRTC said the first time. It becomes the user's error if a kernel turns out to need this code.
  Diagnostic cause{};
  /// Code could silently come to need what was given up, so it is tried again once a declaration changes.
  bool depends_on_interface = false;

  bool operator==(const Setback&) const = default;
};

struct Decisions {
  /// By Tree::key_of, or by the key of a line of a twin.
  std::map<std::uint64_t, Setback> setbacks{};
  /// Functions and variables with no marks that device code uses, by Tree::qualified_name.
  std::set<Name> restored{};
  /// Tree::interface of the source that these are about.
  std::uint64_t interface = 0;
  /// int64_t is long under nvcc on Linux, and long long in libcu++ under NVRTC. This says that the code does
  /// not compile with the one that is tried first.
  bool needs_other_int64 = false;

  bool operator==(const Decisions&) const = default;

  /// Keeps what still holds for an edited source.
  void carry_over_to(std::uint64_t new_interface) {
    if (std::exchange(interface, new_interface) == new_interface) return;
    needs_other_int64 = false;
    std::erase_if(setbacks, [](const auto& entry) { return entry.second.depends_on_interface; });
  }

  [[nodiscard]] int level_of(std::uint64_t key) const {
    const auto found = setbacks.find(key);
    return found == setbacks.end() ? 0 : found->second.level;
  }
};

}  // namespace cuglow::source
