#pragma once

#include <utility>

namespace cuglow {

/// Owns a file descriptor, such as vkGetMemoryFdKHR and vkGetSemaphoreFdKHR give. An import takes it by
/// value, so the caller never closes it: after a success the driver owns it, and after a failure it has been
/// closed.
class FileDescriptor {
 public:
  /// A negative number owns nothing.
  explicit FileDescriptor(int number) noexcept : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(other.release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    FileDescriptor taken{std::move(other)};
    std::swap(number_, taken.number_);
    return *this;
  }
  ~FileDescriptor();

  [[nodiscard]] int number() const noexcept { return number_; }
  /// Asks the system whether the number names an open file.
  [[nodiscard]] bool is_open() const noexcept;
  /// Gives the descriptor up without closing it.
  int release() noexcept { return std::exchange(number_, -1); }

 private:
  int number_;
};

}  // namespace cuglow
