#pragma once

#include <cuglow/memory.hpp>

#include <map>
#include <string>
#include <vector>

namespace cuglow::detail {

/// Copies of the host's memory as one build left it, for when the program goes back to that build.
///
/// The host's memory is touched only inside these calls, because a mapped GL buffer exists at no other time.
/// The copies are freed with their build, which keeps the wait that freeing causes off the host's thread.
class SavedRanges {
 public:
  /// Copies `memory`, unless it has been copied since the build last ran. If the GPU has no room for the
  /// copy, the range stays unsaved.
  void save(const StreamRef& stream, std::string_view name, DeviceSpan<const std::byte> memory);
  /// Copies a part of the range again, if the range has been saved.
  void update(const StreamRef& stream, std::string_view name, DeviceSpan<const std::byte> memory,
              std::size_t offset, std::size_t bytes);
  void drop(std::string_view name);

  /// Call it when the build runs again. Returns the names that restore() will now act on.
  std::vector<std::string> go_back();
  /// Copies a range back, once after go_back().
  void restore(const StreamRef& stream, std::string_view name, DeviceSpan<std::byte> memory);

 private:
  enum class State { unsaved, out_of_memory, saved, awaits_restoring };
  struct Range {
    State state = State::unsaved;
    DeviceBuffer<std::byte> copy{};
    /// Of the host's memory, which `copy` lacks if it could not be allocated.
    std::size_t size = 0;
  };

  Range* find(std::string_view name);

  std::map<std::string, Range, std::less<>> ranges_;
};

}  // namespace cuglow::detail
