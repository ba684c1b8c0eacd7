#include "viewer/output/draft_file.hpp"

#include <cerrno>
#include <fstream>
#include <system_error>

#include "viewer/system.hpp"

namespace cuglow::viewer {

DraftFile::DraftFile(const std::filesystem::path& target)
    : target_(std::filesystem::weakly_canonical(std::filesystem::absolute(target))),
      folder_(make_temporary_folder(target_.parent_path())) {}

DraftFile::~DraftFile() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

void DraftFile::write(std::initializer_list<std::string_view> parts) {
  const std::filesystem::path draft = folder_ / target_.filename();
  std::ofstream stream{draft, std::ios::binary};
  for (const std::string_view part : parts) stream.write(part.data(), std::ssize(part));
  stream.close();
  if (!stream) throw std::system_error{errno, std::generic_category(), "cannot write " + target_.string()};
  flush_to_disk(draft);
  if (std::filesystem::exists(target_))
    std::filesystem::permissions(draft, std::filesystem::status(target_).permissions());
}

void DraftFile::commit() { std::filesystem::rename(folder_ / target_.filename(), target_); }

}  // namespace cuglow::viewer
