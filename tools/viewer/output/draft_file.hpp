#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>

namespace cuglow::viewer {

/// A file that is written in a hidden folder, and takes its place only when it is whole. Its functions throw
/// std::system_error.
class DraftFile {
 public:
  /// Writing through a link leaves the link in place.
  explicit DraftFile(const std::filesystem::path& target);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  /// Removes what was not committed.
  ~DraftFile();

  /// All its bytes, which are on the disk when this returns.
  void write(std::initializer_list<std::string_view> parts);
  void commit();

 private:
  std::filesystem::path target_, folder_;
};

}  // namespace cuglow::viewer
