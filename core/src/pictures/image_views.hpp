#pragma once

#include <cuglow/sampling.hpp>
#include <cuglow/stream.hpp>

#include <vector>

namespace cuglow::detail {

/// Who asks for a surface or texture object.
struct ViewUser {
  const ContextRef& context;
  /// For errors.
  const char* call;
  /// For an image that may move to another array: the stream whose kernels may still use the old objects.
  const StreamRef* stream = nullptr;
};

/// As much of an image's format as decides how it can be sampled.
struct SampledFormat {
  CUarray_format channel;
  /// Whether shaders read it as integers.
  bool integer;
};

/// The surface and texture objects of one image, GL's or Vulkan's. They last across frames, unless the driver
/// maps a GL image to another array, as it is free to. Call it with the user's context current.
class ImageViews {
 public:
  CUsurfObject surface(const ViewUser& user, CUarray level_array, int level);
  /// Throws invalid_argument if the format cannot be sampled that way.
  CUtexObject texture(const ViewUser& user, CUmipmappedArray array, int levels, SampledFormat format,
                      const Sampling& sampling);

 private:
  struct Surface {
    CUarray array = nullptr;
    Owned<CUsurfObject, &Driver::cuSurfObjectDestroy> object;
  };
  struct Texture {
    Sampling sampling{};
    CUmipmappedArray array = nullptr;
    Owned<CUtexObject, &Driver::cuTexObjectDestroy> object{};
  };

  std::vector<Surface> surfaces_;
  std::vector<Texture> textures_;
};

}  // namespace cuglow::detail
