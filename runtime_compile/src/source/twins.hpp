#pragma once

// Host functions that launch template kernels in; device functions that instantiate the same kernels out.
//
// Which instance a launch means can depend on its arguments' types and on the template parameters of the
// function around it, and only the compiler can work those out. So each such host function gets a twin: a
// copy that keeps just its launches, its calls to other such functions, and the declarations that those need.
// A launch becomes a call to the kernel's own twin, which takes the kernel's address. No twin is ever called
// by a kernel, so none of them reaches the PTX, but the kernels that they name do.
//
//   template <class T> void run(T* data) {       template <class T> inline void twin_run(T* data) {
//     std::cout << "scaling";
//     scale<<<1, 64>>>(data);                      twin_scale(data);
//   }                                            }

#include "source/decisions.hpp"
#include "source/declarations.hpp"

namespace cuglow::source {

/// Must come before the first twin.
inline constexpr std::string_view twin_prelude =
    "template <class T> T& __cuglow_value() { return __cuglow_value<T>(); }\n";

struct TwinLine {
  Tokens tokens;
  /// Names the line in Decisions::setbacks.
  std::uint64_t key = 0;
  /// The code that it stands for.
  const Token* place = nullptr;
};

struct Twins {
  /// By the declaration that each follows.
  std::map<Index, std::vector<TwinLine>> after;
  /// The name in each launch of a template, and whether that launch had to be left out. A call that leads to
  /// launches is listed only if it had to be.
  std::vector<std::pair<const Token*, bool>> launches;
  TextStore store;
};

Twins make_twins(const Tree& tree, const Decisions& decisions);

}  // namespace cuglow::source
