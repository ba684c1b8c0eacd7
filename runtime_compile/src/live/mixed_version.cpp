#include "live/mixed_version.hpp"

#include <algorithm>

namespace cuglow::detail {

bool MixedVersion::is_host_edit_of(const MixedVersion& before) const {
  const bool has_same_kernels =
      fingerprint.launches == before.fingerprint.launches || (!kernels.empty() && kernels == before.kernels);
  return fingerprint.device == before.fingerprint.device && fingerprint.text != before.fingerprint.text &&
         has_same_kernels && options == before.options && max_registers == before.max_registers &&
         probes == before.probes;
}

int moved_line(const MixedVersion& before, const MixedVersion& after, const std::string& file, int line) {
  const auto old_lines = before.fingerprint.lines.find(file);
  const auto new_lines = after.fingerprint.lines.find(file);
  if (old_lines == before.fingerprint.lines.end() || new_lines == after.fingerprint.lines.end()) return line;
  const auto found = std::ranges::find(old_lines->second, static_cast<std::uint32_t>(line));
  const auto index = static_cast<std::size_t>(found - old_lines->second.begin());
  return index < new_lines->second.size() ? static_cast<int>(new_lines->second[index]) : line;
}

}  // namespace cuglow::detail
