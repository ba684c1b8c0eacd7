#pragma once

#include <cuglow/compiler.hpp>

#include <map>
#include <string>
#include <vector>

namespace cuglow::detail {

/// For each variable, a text that changes when its C++ type's name does.
using TypeIds = std::map<std::string, std::string>;

/// PTX gives arrays and structs only as bytes, so this costs a parse. It leaves out a variable whose name
/// cannot be written at the end of the source.
TypeIds find_type_ids(Compiler& compiler, const Source& source, CompileOptions options,
                      std::vector<std::string> variables, const std::stop_token& stop);

}  // namespace cuglow::detail
