#include "guard/windows.hpp"

#include <algorithm>
#include <cstddef>

#include "guard/layout.hpp"

namespace cuglow::ptx::guarding {
namespace {

// Kernel parameters are scarce. Further checks work their bounds out on the device.
constexpr std::size_t most_windows = 32;
// From this many indices on, it is quicker to test only the farthest.
constexpr std::size_t smallest_group = 3;

Window window_for(const Check& check) {
  Window window{.argument = check.value.root,
                .span = check.span(),
                .offset = check.first,
                .alignment = check.offset_is_aligned() ? check.alignment : 1};
  if (check.value.origin == Value::Origin::field) window.field = check.value.field_offset;
  if (const std::optional<Index>& index = check.index) {
    window.form = index->is_signed ? Window::Form::signed_index : Window::Form::unsigned_index;
    window.scale = index->scale;
    window.offset += index->offset;
  }
  return window;
}

}  // namespace

std::optional<std::size_t> claim_window(Writer& writer, const Check& check) {
  if (!check.has_launch_bounds() || check.span() == 0 ||
      (writer.module.settings.compact && check.kind != Site::Kind::argument))
    return std::nullopt;
  std::vector<Window>& windows = writer.kernel->windows;
  const Window window = window_for(check);
  const auto slot = static_cast<std::size_t>(std::ranges::find(windows, window) - windows.begin());
  if (slot == most_windows) return std::nullopt;
  if (slot == windows.size()) windows.push_back(window);
  return window_offset(*writer.kernel, slot);
}

Code test_address(const Writer& writer, std::size_t window) {
  Code code = writer.read_launch("v2.u64", "{%cg_b, %cg_c}", window);
  code("sub.u64 %cg_b, %cg_a, %cg_b; setp.ge.or.u64 %cg_bad, %cg_b, %cg_c, %cg_bad;");
  return code;
}

Code test_indices(const Writer& writer, std::size_t window, bool is_signed,
                  std::span<const std::string_view> registers) {
  Code code = writer.read_launch("v2.u32", "{%cg_y, %cg_z}", window + offsetof(IndexBounds, first));
  // The first index is always compared with both ends, since only that fails for an empty window.
  const std::size_t compared = registers.size() >= smallest_group ? 1 : registers.size();
  for (const std::string_view index : registers.first(compared)) {
    code("setp.lt.or.{0}32 %cg_bad, {1}, %cg_y, %cg_bad; setp.gt.or.{0}32 %cg_bad, {1}, %cg_z, %cg_bad;",
         is_signed ? 's' : 'u', index);
  }
  if (compared == registers.size()) return code;
  // Of the others, only the farthest from the start matters. From sm_90 on, each takes one instruction.
  code("sub.u32 %cg_x, {}, %cg_y;", registers[1]);
  for (const std::string_view index : registers.subspan(2))
    code("sub.u32 %cg_z, {}, %cg_y; max.u32 %cg_x, %cg_x, %cg_z;", index);
  code += writer.read_launch("u32", "%cg_z", window + offsetof(IndexBounds, width));
  code("setp.gt.or.u32 %cg_bad, %cg_x, %cg_z, %cg_bad;");
  return code;
}

Code test_index_from_zero(const Writer& writer, std::size_t window, std::string_view index) {
  Code code = writer.read_launch("u32", "%cg_z", window + offsetof(IndexBounds, count_from_zero));
  code("setp.ge.or.u32 %cg_bad, {}, %cg_z, %cg_bad;", index);
  return code;
}

}  // namespace cuglow::ptx::guarding
