#pragma once

#include <cuglow/live_program.hpp>

#include <map>
#include <span>
#include <string>
#include <vector>

namespace cuglow::viewer {

/// Keeps a scene's __constant__ variables up to date. Only a value that has changed is sent, and one that the
/// build lacks is passed over.
class Constants {
 public:
  Constants(LiveProgram& program, const StreamRef& stream) : program_(program), stream_(stream) {}

  template <class T>
  void set(std::string_view name, const T& value) {
    set_bytes(name, std::as_bytes(std::span{&value, 1}));
  }
  void set_bytes(std::string_view name, std::span<const std::byte> value);
  /// Call it when the build has changed or its variables were reset.
  void forget();

 private:
  LiveProgram& program_;
  StreamRef stream_;
  std::map<std::string, std::vector<std::byte>, std::less<>> sent_;
};

}  // namespace cuglow::viewer
