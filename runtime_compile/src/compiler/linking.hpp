#pragma once

// The compiled files of a program in; one module out, or the linker's complaints at the user's own lines.

#include <functional>

#include "mixed/scanner.hpp"

namespace cuglow::compiler {

struct LinkInput {
  const Source& source;
  Compiled compiled;
  /// Tells where a symbol is declared. It is called only to report a problem, and gives null for PTX.
  std::function<std::shared_ptr<const Scan>()> scan;
};

Compiled link_files(std::vector<LinkInput> inputs);

/// A file by itself may call what another defines, if its PTX is to be linked elsewhere. More often the other
/// file was forgotten, and the assembler would then refuse it with no line.
void report_undefined_functions(LinkInput& input);

}  // namespace cuglow::compiler
