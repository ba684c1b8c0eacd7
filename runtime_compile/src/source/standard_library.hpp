#pragma once

// The names that device code takes from the standard library in; the text that declares them for NVRTC out.
//
// A host's standard headers bring in far more than they promise, and real code relies on that. So its
// #includes are no guide, and a name is supplied whenever it is used.

#include <set>

#include "source/token.hpp"

namespace cuglow::source {

/// Whether there is a declaration of std::NAME to be had.
bool is_in_std(Name name);
/// The same for ::NAME, such as uint32_t, FLT_MAX, or the overloads of pow.
bool is_in_c_library(Name name);
/// Whether std::NAME is another name for libcu++'s, so that a specialisation belongs in cuda::std.
bool is_from_libcudacxx(Name name);

struct StandardNames {
  std::set<Name> in_std;
  std::set<Name> global;
};

/// Each line of `includes` is an #include. Names that there is no declaration of are left out.
struct StandardText {
  std::string includes;
  std::string declarations;
};

StandardText declare(const StandardNames& names);

}  // namespace cuglow::source
