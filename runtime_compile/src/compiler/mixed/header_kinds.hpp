#pragma once

// What becomes of a well-known header when a mixed file includes it. Each takes the name in the #include.

#include <string_view>

namespace cuglow::compiler {

/// Of the C or C++ standard library, or of the host's compiler. It is not read.
bool is_standard_header(std::string_view name);

/// Of the operating system. It is read where it is installed, and device code can do without it elsewhere.
bool is_posix_header(std::string_view name);

/// A header of the toolkit whose device code is built into NVRTC. It is not read.
bool is_built_in_header(std::string_view name);

/// A header of the toolkit that NVRTC compiles as it is.
bool is_device_header(std::string_view name);

/// A header of PyTorch's that declares its tensors, operators or bindings, all of which are for the host.
bool is_pytorch_host_header(std::string_view name);

/// Whether the path is inside one of the libraries that projects copy into their own trees.
bool is_vendored_library(std::string_view path);

}  // namespace cuglow::compiler
