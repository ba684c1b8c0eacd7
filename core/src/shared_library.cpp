#include <cuglow/detail/shared_library.hpp>

#include <dlfcn.h>
#include <link.h>

namespace cuglow::detail {

SharedLibrary SharedLibrary::open(const std::string& name) {
  SharedLibrary library;
  library.handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) library.failure_ = dlerror();
  return library;
}

SharedLibrary SharedLibrary::already_open(const char* name) {
  SharedLibrary library;
  library.handle_ = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  return library;
}

std::filesystem::path SharedLibrary::path() const {
  link_map* map = nullptr;
  return handle_ && dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "";
}

void* SharedLibrary::address_of(const char* name) const noexcept {
  return handle_ ? dlsym(handle_, name) : nullptr;
}

std::filesystem::path file_of_this_code() {
  // A function's address could be that of another library's copy of cuglow.
  static const char marker = 0;
  Dl_info symbol{};
  link_map* map = nullptr;
  if (dladdr1(&marker, &symbol, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP) == 0) return {};
  std::error_code ignored;
  // The program's own entry has no name.
  return std::filesystem::canonical(*map->l_name ? map->l_name : "/proc/self/exe", ignored);
}

}  // namespace cuglow::detail
