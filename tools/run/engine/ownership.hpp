// A launch gives only a kernel's name, and several files may define a kernel of that name: static ones, a
// header's, or those of other programs in the same build. To run the wrong file's would be silently wrong.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "run/engine/original.hpp"
#include "run/shared/plan.hpp"

namespace cuglow::run {

/// What is known of where a launched kernel came from.
struct KernelOrigin {
  std::string_view symbol;
  /// Of all kernels in its module.
  std::span<const std::string> module_symbols;
  /// The device code in the process.
  const FatBinaries& loaded;
};

struct Ownership {
  enum class Verdict { own, other_file, unclear };

  Verdict verdict = Verdict::own;
  /// Why the kernel must keep its built-in code, unless another file owns it.
  std::string reason{};
};

/// The survey's other programs that may define a kernel of this name.
std::vector<const Survey::Program*> rivals_of(const Survey& survey, const Survey::Program& program,
                                              const KernelName& kernel);

/// Whether a kernel that `original` defines was built from `program`, whose original that is.
Ownership find_ownership(const Survey& survey, const Survey::Program& program, const Original& original,
                         const KernelOrigin& origin);

/// Whether a kernel that other files may define too, as a static one or a template's instance, was built from
/// the original's file. This goes by the other kernels of its module. `file_name` is such as "main.cu".
bool is_from_file(const Original& original, std::string_view file_name, std::string_view symbol,
                  std::span<const std::string> module_symbols);

}  // namespace cuglow::run
