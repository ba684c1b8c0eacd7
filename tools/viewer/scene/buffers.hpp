#pragma once

#include <cuglow/live_program.hpp>

#include <array>
#include <span>
#include <string>
#include <vector>

#include "viewer/scene/constants.hpp"
#include "viewer/scene/manifest.hpp"
#include "viewer/size.hpp"

namespace cuglow::viewer {

struct Buffer {
  /// A plain buffer has one; a feedback buffer has the current one, then the next.
  struct Side {
    /// What the guard's reports call it. The name stays with the memory when the sides change places, because
    /// a report is put into words some frames after its fault.
    std::string range_name;
    DeviceBuffer<std::byte> memory{};
  };

  std::string name;
  layout::Buffer declared{};
  std::vector<Side> sides{};
  Size size{};
  /// It holds zeros, and its set-up has yet to run.
  bool fresh = true;
  /// The running edit began it from zeros, so there is no earlier state to go back to.
  bool is_new_in_edit = true;
  /// For each place in `sides`, the name under which its contents are rolled back.
  std::vector<std::string> checkpoint_names{};
};

/// A scene's buffers. One keeps its contents for as long as its name, kind, type and size stay the same.
class Buffers {
 public:
  Buffers(LiveProgram& program, const StreamRef& stream) : program_(program), stream_(stream) {}

  /// Frees those that are gone. fit() allocates the new ones.
  void adopt(std::span<const Named<layout::Buffer>> declarations);
  /// Gives each the size that it should have. Throws Failure if one is too large.
  void fit(Size picture, Size input);
  void clear_all();
  void clear_accumulators();
  /// Call it when another edit starts to run.
  void begin_edit();
  /// Call it before each frame's launches. It saves the buffers after an edit, and restores them after a
  /// fault.
  void checkpoint();
  /// After the guard has gone back: starts again each buffer that will not be restored.
  void clear_all_but(std::span<const std::string> rolled_back);
  void swap(std::string_view name);
  void send(Constants& constants) const;

  [[nodiscard]] std::span<Buffer> all() { return buffers_; }
  /// The name is one of the manifest's.
  [[nodiscard]] Buffer& named(std::string_view name);
  /// The floats at that place of the picture, or zeros if the elements are not floats. Waits for the stream.
  [[nodiscard]] std::array<float, 4> read(const Buffer& buffer, Point pixel, Size picture) const;

 private:
  void allocate(Buffer& buffer, Size size);
  void release(Buffer& buffer);
  void clear(Buffer& buffer);

  LiveProgram& program_;
  StreamRef stream_;
  std::vector<Buffer> buffers_;
};

}  // namespace cuglow::viewer
