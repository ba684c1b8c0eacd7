#pragma once

#include <epoxy/gl.h>

#include <cuglow/gl_resource.hpp>
#include <cuglow/pixels.hpp>

#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "support/catch.hpp"

/// Runs the test case once for each way in which contents reach the device.
#define EACH_TRANSFER()                                  \
  GENERATE(take(::cuglow::test::on_cpu_driver() ? 1 : 2, \
                values({::cuglow::Transfer::staged, ::cuglow::Transfer::shared})))

namespace cuglow {
std::ostream& operator<<(std::ostream& out, const Rgba8& pixel);
}

namespace cuglow::test {

/// The CPU device shares no memory with GL.
inline Transfer usual_transfer() { return on_cpu_driver() ? Transfer::staged : Transfer::shared; }

/// Pixels that all differ from their neighbours, and from those of another seed.
std::vector<Rgba8> noise(int count, unsigned seed = 1);

// The objects live as long as the current GL context, and are left bound.

/// A GL_RGBA8 texture of any target, or a renderbuffer. Null `pixels` leaves it undefined.
GLuint make_image(GLenum target, int width, int height, int depth = 1, const Rgba8* pixels = nullptr);
/// One level, with all its layers.
std::vector<Rgba8> read_image(GLenum target, GLuint image, int level = 0);

GLuint make_renderbuffer(GLenum format, int width, int height, int samples = 0);
/// With one GL_RGBA8 colour buffer, and a depth buffer unless `depth_format` is 0.
GLuint make_framebuffer(int width, int height, int samples = 0, GLenum depth_format = 0);
/// Clears a part of the bound framebuffer.
void paint(Rect area, Rgba8 colour, float depth = 1);
/// Resolves samples, and leaves the bindings as they were.
std::vector<Rgba8> read_framebuffer(GLuint framebuffer, int width, int height);

/// Bindings, pixel-store settings and switches, by name.
std::map<std::string, GLint> gl_state();
/// Sets all of those as no transfer or blit would want them.
void disturb_gl_state();

/// Another context on the current one's GPU. It is made current, and the first is again at its end.
class OtherGl {
 public:
  struct Options {
    bool shares_objects = false;
    bool compatibility_profile = false;
    /// The side of a default framebuffer with depth; 0 for none.
    int window = 0;
    int samples = 0;
    /// OpenGL ES 3.1 or later, with no window.
    bool gles = false;
  };

  explicit OtherGl(const Options& options);
  OtherGl(const OtherGl&) = delete;
  OtherGl& operator=(const OtherGl&) = delete;
  ~OtherGl();

 private:
  void* display_;
  void* first_;
  void* context_ = nullptr;
  void* surface_ = nullptr;
};

}  // namespace cuglow::test
