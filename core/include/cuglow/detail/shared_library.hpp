#pragma once

#include <filesystem>
#include <string>

namespace cuglow::detail {

/// A library opened at run time. It is never closed: NVIDIA's libraries leave threads and exit handlers
/// behind.
class SharedLibrary {
 public:
  /// `name` is a path, or a file name for the system to search. Check the result with `bool`.
  static SharedLibrary open(const std::string& name);
  /// Succeeds only if the process has loaded it by itself.
  static SharedLibrary already_open(const char* name);

  explicit operator bool() const noexcept { return handle_ != nullptr; }
  /// The system's reason why open() failed.
  [[nodiscard]] const std::string& failure() const noexcept { return failure_; }
  /// The file that was loaded.
  [[nodiscard]] std::filesystem::path path() const;

  /// Null when the library has no such symbol.
  template <class Function>
  [[nodiscard]] Function find(const char* name) const noexcept {
    return reinterpret_cast<Function>(address_of(name));
  }

 private:
  [[nodiscard]] void* address_of(const char* name) const noexcept;

  void* handle_ = nullptr;
  std::string failure_;
};

/// The program or shared library that cuglow has been linked into. Empty if the system does not say.
std::filesystem::path file_of_this_code();

}  // namespace cuglow::detail
