#pragma once

#include <cuglow/scene.hpp>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "viewer/input/feed.hpp"
#include "viewer/input/file_change.hpp"

namespace cuglow::viewer {

/// Every --input of a scene: pictures and videos for its inputs, and .npy files for its buffers.
class Inputs {
 public:
  /// Opens them all, or throws Failure. `options` and `scene` must outlive it.
  Inputs(const StreamRef& stream, const Options& options, Pace pace, LiveScene& scene);
  Inputs(const Inputs&) = delete;
  Inputs& operator=(const Inputs&) = delete;
  /// The stream must be idle by then.
  ~Inputs() = default;

  /// Throws a usage Failure for a name that the running build cannot take, and warns of an input with no
  /// source.
  void check_names() const;
  /// As Feed's, for each.
  void advance_to(double time);
  /// At the live pace, takes the files that have changed on disk, and returns whether there were any.
  bool refresh();
  /// The videos start again. It waits for the stream if there are any. One that fails to open stays as it is.
  void restart();
  /// What has gone wrong at the live pace since the last call.
  std::vector<std::string> take_problems() { return std::exchange(problems_, {}); }

  /// Both are for a frame that is queued before any other call.
  [[nodiscard]] SceneInput plain_picture() const;
  [[nodiscard]] SceneBindings bindings();

  /// The input that a run follows in time: the first that moves, with the plain one first of all. If none
  /// moves it is the plain one, and it may be null.
  [[nodiscard]] Feed* leader() const;
  /// Whether a .npy file goes into a per-pixel buffer, and so would not fit a picture of another size.
  [[nodiscard]] bool needs_exact_size() const;
  /// That of the plain input, or else of the leader.
  [[nodiscard]] std::optional<Size> size() const;

 private:
  struct Picture {
    /// Empty for the plain input.
    std::string name;
    std::unique_ptr<Feed> feed;
    bool has_reported_problem = false;
  };
  struct Array {
    NamedFile source;
    FileChange change;
    /// The last contents that were good, and the .npy header of the buffer that they are laid out for.
    std::vector<std::byte> bytes{};
    std::string layout{};
    bool has_reported_problem = false;
  };

  [[nodiscard]] std::unique_ptr<Feed> open_feed(const std::string& source) const;
  std::span<const std::byte> contents_of(const SceneBuffer& buffer);
  bool load(Array& array, const SceneBuffer& buffer, std::string_view consequence);

  StreamRef stream_;
  const Options& options_;
  Pace pace_;
  LiveScene& scene_;
  /// The plain one is the first.
  std::vector<Picture> pictures_;
  std::vector<Array> arrays_;
  std::vector<SceneBinding> bindings_;
  std::vector<std::string> problems_;
};

}  // namespace cuglow::viewer
