#pragma once

#include <cuglow/context.hpp>
#include <cuglow/gl_resource.hpp>
#include <cuglow/sampling.hpp>

#include <cstddef>

namespace cuglow {

/// A GL texture or renderbuffer that kernels can read and write inside a Mapping. Its row 0 is GL's, the
/// bottom one on screen. Registering is slow, so keep it across frames.
///
/// NVIDIA's GL refuses glTexImage on a registered texture, so give it new storage with resize(). Where GL
/// does allow it, the next Mapping registers the texture again.
class GlImage : public GlResource {
 public:
  /// `target` is GL_TEXTURE_2D, GL_TEXTURE_RECTANGLE, GL_TEXTURE_2D_ARRAY, GL_TEXTURE_CUBE_MAP, GL_TEXTURE_3D
  /// or GL_RENDERBUFFER. Throws unsupported_format, naming the nearest format that works.
  GlImage(const ContextRef& context, unsigned name, unsigned target, Access access = Access::read_write,
          Transfer transfer = Transfer::shared);
  GlImage(GlImage&&) noexcept = default;
  GlImage& operator=(GlImage&&) noexcept = default;
  /// Virtual, so that a pointer to a GlImage may own a FramebufferImage.
  virtual ~GlImage() = default;

  [[nodiscard]] unsigned target() const;
  // Of level 0, as of the last registration.
  [[nodiscard]] int width() const;
  [[nodiscard]] int height() const;
  /// Slices, layers or faces; 1 for a flat picture.
  [[nodiscard]] int depth() const;
  [[nodiscard]] int levels() const;
  /// GL's internal format.
  [[nodiscard]] unsigned format() const;
  /// As CUDA sees them: RGB has four channels.
  [[nodiscard]] std::size_t pixel_bytes() const;

  /// Gives the GL object new, undefined storage of the same format, unless it has this size already. A full
  /// chain of mip levels stays full. A depth of 0 keeps the depth.
  void resize(int width, int height, int depth = 0);
};

}  // namespace cuglow
