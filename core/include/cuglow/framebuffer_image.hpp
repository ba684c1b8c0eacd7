#pragma once

#include <cuglow/gl_image.hpp>
#include <cuglow/pitched_span.hpp>

#include <memory>

namespace cuglow {

/// A 2D texture of cuglow's own, through which pixels pass between a framebuffer and CUDA without leaving the
/// GPU. Map it as any GlImage, and call these functions outside the Mapping. Rectangles are GL's, with y from
/// the bottom. Framebuffers may be multisampled, and values pass with no sRGB conversion. Moved into a plain
/// GlImage, it takes its texture along.
class FramebufferImage : public GlImage {
 public:
  enum class Content {
    rgba8,
    rgba16f,
    rgba32f,
    /// One float for each pixel, from 0 to 1 as in the depth buffer.
    depth,
  };

  /// It starts with one pixel.
  explicit FramebufferImage(const ContextRef& context, Content content = Content::rgba8,
                            Access access = Access::read_write, Transfer transfer = Transfer::shared);

  /// Takes on the size of `area` and the pixels there: of the depth buffer, or the colour buffer that
  /// glReadBuffer chose. Framebuffer 0 is the window. What lies outside the framebuffer is undefined.
  void grab(unsigned framebuffer, Rect area);
  /// Copies the colours to where they were last grabbed.
  void put_back() const;
  /// Stretches the colours over the viewport of the bound framebuffer's first draw buffer.
  void draw() const;

 private:
  struct Objects;
  FramebufferImage(const ContextRef& context, std::unique_ptr<Objects> objects, Access access,
                   Transfer transfer);
  /// Readies the image for GL's use.
  [[nodiscard]] Objects& claim(const char* call) const;
  [[nodiscard]] Objects& claim_colours(const char* call) const;
};

}  // namespace cuglow
