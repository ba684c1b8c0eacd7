// nvcc and NVRTC give one kernel or variable different symbols. These functions find what the two have in
// common.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace cuglow::run {

/// The C++ name, without the namespaces and prefixes that a compiler invents for what is local to a file.
std::string plain_name(std::string_view symbol);

/// The plain name with `long long` read as `long`, because int64_t is the first for NVRTC and the second for
/// nvcc.
std::string comparable_name(std::string_view symbol);

struct KernelName {
  explicit KernelName(std::string_view symbol);

  /// "void fx::blur<float, 3>(float*, int)"
  std::string plain;
  std::string comparable;
  /// "fx::blur<float, 3>"
  std::string bare;
  /// "blur"
  std::string identifier;

  [[nodiscard]] bool is_template() const { return bare.ends_with('>'); }
};

/// A compiler tells the local symbols of different files apart by a file's id, such as
/// "60ad97da_7_main_cu_main". This adds each id that stands in `text`, and perhaps a few that are none.
void find_file_ids(std::string_view text, std::set<std::string>& ids);

/// Whether it is the id of a file with this name, such as "main.cu".
bool is_id_of(std::string_view id, std::string_view file_name);

/// What `symbol` would be in the file with that id, compiled by itself or with -rdc=true.
std::vector<std::string> symbols_in_file(std::string_view symbol, std::string_view id);

}  // namespace cuglow::run
