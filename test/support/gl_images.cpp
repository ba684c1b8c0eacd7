#include "support/gl_images.hpp"

#include <epoxy/egl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <random>

#include "support/gl_objects.hpp"

std::ostream& cuglow::operator<<(std::ostream& out, const Rgba8& pixel) {
  return out << fmt::format("#{:02x}{:02x}{:02x}{:02x}", pixel.r, pixel.g, pixel.b, pixel.a);
}

namespace cuglow::test {
namespace {

GLint integer(GLenum which) {
  GLint value = 0;
  glGetIntegerv(which, &value);
  return value;
}

GLuint framebuffer_around(GLuint renderbuffer) {
  GLuint framebuffer = 0;
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, renderbuffer);
  return framebuffer;
}

GLuint make_filled_renderbuffer(int width, int height, const Rgba8* pixels) {
  const GLuint texture = make_image(GL_TEXTURE_2D, width, height, 1, pixels);
  const GLuint source = framebuffer_around(0);
  glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
  const GLuint renderbuffer = make_renderbuffer(GL_RGBA8, width, height);
  framebuffer_around(renderbuffer);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, source);
  glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
  return renderbuffer;
}

constexpr std::array pixel_store{GL_PACK_ALIGNMENT,    GL_PACK_ROW_LENGTH,     GL_PACK_IMAGE_HEIGHT,
                                 GL_PACK_SKIP_PIXELS,  GL_PACK_SKIP_ROWS,      GL_PACK_SKIP_IMAGES,
                                 GL_PACK_SWAP_BYTES,   GL_UNPACK_ALIGNMENT,    GL_UNPACK_ROW_LENGTH,
                                 GL_UNPACK_SKIP_ROWS,  GL_UNPACK_IMAGE_HEIGHT, GL_UNPACK_SKIP_PIXELS,
                                 GL_UNPACK_SWAP_BYTES, GL_UNPACK_SKIP_IMAGES};
constexpr std::array switches{GL_SCISSOR_TEST, GL_FRAMEBUFFER_SRGB, GL_RASTERIZER_DISCARD};

}  // namespace

std::vector<Rgba8> noise(int count, unsigned seed) {
  std::vector<Rgba8> pixels(static_cast<std::size_t>(count));
  std::ranges::generate(pixels, [random = std::mt19937{seed}]() mutable {
    return std::bit_cast<Rgba8>(static_cast<std::uint32_t>(random()));
  });
  return pixels;
}

GLuint make_image(GLenum target, int width, int height, int depth, const Rgba8* pixels) {
  if (target == GL_RENDERBUFFER) return make_filled_renderbuffer(width, height, pixels);
  GLuint texture = 0;
  glGenTextures(1, &texture);
  glBindTexture(target, texture);
  if (target == GL_TEXTURE_3D || target == GL_TEXTURE_2D_ARRAY) {
    glTexImage3D(target, 0, GL_RGBA8, width, height, depth, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    return texture;
  }
  GLenum face = target == GL_TEXTURE_CUBE_MAP ? GL_TEXTURE_CUBE_MAP_POSITIVE_X : target;
  for (std::ptrdiff_t i = 0; i < depth; ++i) {
    glTexImage2D(face++, 0, GL_RGBA8, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                 pixels ? pixels + i * width * height : nullptr);
  }
  return texture;
}

std::vector<Rgba8> read_image(GLenum target, GLuint image, int level) {
  GLint width = 0, height = 0, depth = 0;
  if (target == GL_RENDERBUFFER) {
    glBindRenderbuffer(target, image);
    glGetRenderbufferParameteriv(target, GL_RENDERBUFFER_WIDTH, &width);
    glGetRenderbufferParameteriv(target, GL_RENDERBUFFER_HEIGHT, &height);
    return read_framebuffer(framebuffer_around(image), width, height);
  }
  glBindTexture(target, image);
  const bool cube = target == GL_TEXTURE_CUBE_MAP;
  GLenum face = cube ? GL_TEXTURE_CUBE_MAP_POSITIVE_X : target;
  glGetTexLevelParameteriv(face, level, GL_TEXTURE_WIDTH, &width);
  glGetTexLevelParameteriv(face, level, GL_TEXTURE_HEIGHT, &height);
  glGetTexLevelParameteriv(face, level, GL_TEXTURE_DEPTH, &depth);
  const std::size_t each = static_cast<unsigned>(width * height * depth);
  std::vector<Rgba8> pixels(each * (cube ? 6 : 1));
  for (std::size_t at = 0; at < pixels.size(); at += each) {
    glGetTexImage(face++, level, GL_RGBA, GL_UNSIGNED_BYTE, &pixels[at]);
  }
  return pixels;
}

GLuint make_renderbuffer(GLenum format, int width, int height, int samples) {
  GLuint renderbuffer = 0;
  glGenRenderbuffers(1, &renderbuffer);
  glBindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
  glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples, format, width, height);
  return renderbuffer;
}

GLuint make_framebuffer(int width, int height, int samples, GLenum depth_format) {
  const GLuint framebuffer = framebuffer_around(make_renderbuffer(GL_RGBA8, width, height, samples));
  if (depth_format != 0) {
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER,
                              make_renderbuffer(depth_format, width, height, samples));
  }
  glViewport(0, 0, width, height);
  return framebuffer;
}

void paint(Rect area, Rgba8 colour, float depth) {
  const auto unit = [](std::uint8_t byte) { return static_cast<float>(byte) / 255; };
  glEnable(GL_SCISSOR_TEST);
  glScissor(area.x, area.y, area.width, area.height);
  glClearColor(unit(colour.r), unit(colour.g), unit(colour.b), unit(colour.a));
  glClearDepth(depth);
  glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
  glDisable(GL_SCISSOR_TEST);
}

std::vector<Rgba8> read_framebuffer(GLuint framebuffer, int width, int height) {
  const GLint drawn = integer(GL_DRAW_FRAMEBUFFER_BINDING), read = integer(GL_READ_FRAMEBUFFER_BINDING);
  const GLuint resolved = framebuffer_around(make_renderbuffer(GL_RGBA8, width, height));
  glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
  glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, resolved);
  std::vector<Rgba8> pixels(static_cast<unsigned>(width * height));
  glReadPixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
  glBindFramebuffer(GL_DRAW_FRAMEBUFFER, static_cast<GLuint>(drawn));
  glBindFramebuffer(GL_READ_FRAMEBUFFER, static_cast<GLuint>(read));
  return pixels;
}

std::map<std::string, GLint> gl_state() {
  std::map<std::string, GLint> state{{"error", static_cast<GLint>(glGetError())}};
  const auto record = [&](const auto& names) {
    for (const int name : names) state[fmt::format("{:#x}", name)] = integer(static_cast<GLenum>(name));
  };
  record(pixel_store);
  record(switches);
  record(std::array{GL_ACTIVE_TEXTURE, GL_TEXTURE_BINDING_2D, GL_TEXTURE_BINDING_RECTANGLE,
                    GL_TEXTURE_BINDING_2D_ARRAY, GL_TEXTURE_BINDING_CUBE_MAP, GL_TEXTURE_BINDING_3D,
                    GL_RENDERBUFFER_BINDING, GL_READ_FRAMEBUFFER_BINDING, GL_DRAW_FRAMEBUFFER_BINDING,
                    GL_READ_BUFFER, GL_DRAW_BUFFER0, GL_DRAW_BUFFER1, GL_ARRAY_BUFFER_BINDING,
                    GL_COPY_READ_BUFFER_BINDING, GL_COPY_WRITE_BUFFER_BINDING, GL_PIXEL_PACK_BUFFER_BINDING,
                    GL_PIXEL_UNPACK_BUFFER_BINDING, GL_CURRENT_PROGRAM, GL_VERTEX_ARRAY_BINDING});
  return state;
}

void disturb_gl_state() {
  glActiveTexture(GL_TEXTURE3);
  for (const int target : {GL_TEXTURE_2D, GL_TEXTURE_RECTANGLE, GL_TEXTURE_2D_ARRAY, GL_TEXTURE_3D}) {
    make_image(static_cast<GLenum>(target), 1, 1);
  }
  make_image(GL_TEXTURE_CUBE_MAP, 1, 1, 6);
  make_renderbuffer(GL_R8, 1, 1);
  for (const int target :
       {GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, GL_PIXEL_PACK_BUFFER, GL_PIXEL_UNPACK_BUFFER}) {
    glBindBuffer(static_cast<GLenum>(target), make_buffer(1));
  }
  for (const int setting : pixel_store) glPixelStorei(static_cast<GLenum>(setting), 8);
  for (const int capability : switches) glEnable(static_cast<GLenum>(capability));
  glScissor(0, 0, 0, 0);
}

OtherGl::OtherGl(const Options& options) : display_(eglGetCurrentDisplay()), first_(eglGetCurrentContext()) {
  EGLConfig config = EGL_NO_CONFIG_KHR;
  if (options.window > 0) {
    const std::array wanted{EGL_SURFACE_TYPE,
                            EGL_PBUFFER_BIT,
                            EGL_RENDERABLE_TYPE,
                            EGL_OPENGL_BIT,
                            EGL_ALPHA_SIZE,
                            8,
                            EGL_DEPTH_SIZE,
                            24,
                            EGL_SAMPLES,
                            options.samples,
                            EGL_NONE};
    EGLint count = 0;
    eglChooseConfig(display_, wanted.data(), &config, 1, &count);
    REQUIRE(count == 1);
    surface_ = eglCreatePbufferSurface(
        display_, config, std::array{EGL_WIDTH, options.window, EGL_HEIGHT, options.window, EGL_NONE}.data());
  }
  const std::array version{EGL_CONTEXT_MAJOR_VERSION,
                           3,
                           EGL_CONTEXT_MINOR_VERSION,
                           3,
                           EGL_CONTEXT_OPENGL_PROFILE_MASK,
                           options.compatibility_profile ? EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT
                                                         : EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
                           EGL_NONE};
  const std::array gles_version{EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 1, EGL_NONE};
  if (options.gles) eglBindAPI(EGL_OPENGL_ES_API);
  context_ = eglCreateContext(display_, config, options.shares_objects ? first_ : EGL_NO_CONTEXT,
                              options.gles ? gles_version.data() : version.data());
  REQUIRE(context_ != EGL_NO_CONTEXT);
  REQUIRE(eglMakeCurrent(display_, surface_, surface_, context_));
}

OtherGl::~OtherGl() {
  eglBindAPI(EGL_OPENGL_API);
  eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, first_);
  eglDestroyContext(display_, context_);
  if (surface_) eglDestroySurface(display_, surface_);
}

}  // namespace cuglow::test
