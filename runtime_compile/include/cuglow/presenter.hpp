#pragma once

#include <cuglow/external_image.hpp>
#include <cuglow/framebuffer_image.hpp>
#include <cuglow/mapping.hpp>
#include <cuglow/module.hpp>
#include <cuglow/pixels.hpp>

#include <array>
#include <optional>

namespace cuglow {

/// Where the first row of a picture belongs on screen.
enum class Origin { top_left, bottom_left };

struct PresentOptions {
  Origin origin = Origin::top_left;
  /// In stops: colours are multiplied by 2 to this power.
  float exposure = 0;
  /// Takes the colours as linear light, and encodes them as sRGB after the exposure.
  bool encode_srgb = false;
};

/// Shows pixels that are in device memory. One thread at a time may use it, as a GlResource.
///
/// Pixels with three channels get an alpha of 1. An eight-bit destination ends values at 0 and 1, and takes
/// NaN as 0.
class Presenter {
 public:
  /// Compiles and loads its kernels, so make it once. `transfer` is for presenting to a framebuffer.
  /// Throws no_compiler.
  explicit Presenter(const ContextRef& context, Transfer transfer = Transfer::shared);

  /// Stretches them over the viewport of the bound framebuffer, with eight bits a channel.
  void present(const StreamRef& stream, const Pixels& pixels, const PresentOptions& options = {});

  /// Into level 0 of a flat image with four channels of eight bits, halves or floats, or else this throws
  /// unsupported_format. Throws size_mismatch unless both are equally large.
  void present(const StreamRef& stream, GlImage& image, const Pixels& pixels,
               const PresentOptions& options = {}) const;
  /// The same for an image that is mapped already, which saves a hand-over.
  void present(const Mapping& mapping, const GlImage& image, const Pixels& pixels,
               const PresentOptions& options = {}) const;
  /// The same for a Vulkan image, which may also be BGRA, and needs no GL. It only queues a launch, so put it
  /// between the semaphore's wait and its signal. Throws wrong_context for a stream of another context.
  void present(const StreamRef& stream, const ExternalImage& image, const Pixels& pixels,
               const PresentOptions& options = {}) const;

 private:
  ContextRef context_;
  Transfer transfer_;
  Module module_;
  /// One for each PixelFormat.
  std::array<Function, 5> kernels_;
  std::optional<FramebufferImage> canvas_;
};

}  // namespace cuglow
