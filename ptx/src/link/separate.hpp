#pragma once

// Modules in; the same modules out, changed so that they can stand in one text. Every module numbers its
// source files from 1 and has private symbols such as $str, and those would clash.

#include <cuglow/ptx/link.hpp>

namespace cuglow::ptx {

struct SeparatedModules {
  std::vector<Module> modules;
  /// As in LinkedModule.
  std::vector<std::map<std::string, std::string, std::less<>>> renamed;
};

SeparatedModules separate(std::span<const Module> modules);

/// Whether an item is the section that holds the names of inlined functions, which `.loc` refers to.
bool is_string_section(const Item& item);

}  // namespace cuglow::ptx
