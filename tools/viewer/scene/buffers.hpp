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
  /// The C++ types of the newest build that declared it and had any.
  std::shared_ptr<const ptx::Reflection> types{};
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
  /// `rolls_back` says that the program has the guard, and so may go back to an earlier build.
  Buffers(LiveProgram& program, const StreamRef& stream, bool rolls_back)
      : program_(program), stream_(stream), rolls_back_(rolls_back) {}

  /// Takes on the buffers of the build that `news` has brought, and fit() allocates the new ones. It adds to
  /// `news` which ones start again because their members have changed. `types` may be null.
  void adopt(std::span<const Named<layout::Buffer>> declarations,
             const std::shared_ptr<const ptx::Reflection>& types, Reload& news);
  /// Gives each the size that it should have. Throws Failure if one is too large.
  void fit(Size picture, Size input);
  void clear_all();
  void clear_accumulators();
  /// Call it when another edit starts to run.
  void begin_edit();
  /// Call it before each frame's launches. It saves the buffers after an edit, and restores them after a
  /// fault.
  void checkpoint();
  void swap(std::string_view name);
  void send(Constants& constants) const;

  [[nodiscard]] std::span<Buffer> all() { return buffers_; }
  [[nodiscard]] bool grows_with_picture(const Buffer& buffer) const;
  /// The name is one of the manifest's.
  [[nodiscard]] Buffer& named(std::string_view name);
  /// The floats at that place of the picture, or zeros if the elements are not floats. Waits for the stream.
  [[nodiscard]] std::array<float, 4> read(const Buffer& buffer, Point pixel, Size picture) const;

 private:
  [[nodiscard]] bool can_serve(const Buffer& buffer, const layout::Buffer& declared,
                               const ptx::Reflection* types) const;
  void allocate(Buffer& buffer, Size size);
  void declare(const Buffer& buffer);
  void withdraw(const Buffer& buffer);
  void release(Buffer& buffer);
  void clear(Buffer& buffer);

  LiveProgram& program_;
  StreamRef stream_;
  bool rolls_back_;
  std::vector<Buffer> buffers_;
  /// Those that the running edit removed or redeclared, untouched, in case the program goes back.
  std::vector<Buffer> set_aside_;
  /// The program has gone back, and the buffers still hold what the faulty build wrote.
  bool awaits_restoring_ = false;
  Size picture_, input_;
};

}  // namespace cuglow::viewer
