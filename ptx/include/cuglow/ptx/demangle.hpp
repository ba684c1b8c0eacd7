#pragma once

#include <string>
#include <string_view>

namespace cuglow::ptx {

/// "blur(float*, int)" for "_Z4blurPfi". A name that is not mangled comes back as it is.
/// Any thread may call it.
std::string demangle(std::string_view symbol);

/// As demangle(), but without the scopes that the compiler makes up for static and anonymous names. Those can
/// differ between two compiles of the same source. A variable keeps the suffix that link() gave it.
std::string source_name(std::string_view symbol);

/// "fx::smooth<float, 256>" for "void fx::smooth<float, 256>(float*, int)". It points into `demangled`.
std::string_view without_signature(std::string_view demangled);

}  // namespace cuglow::ptx
