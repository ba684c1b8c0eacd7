#pragma once

namespace cuglow {

/// How a kernel's tex2D and its kin read an image.
struct Sampling {
  enum class Filter { nearest, linear };
  /// What lies past the edge; `border` is zeros. `repeat` and `mirror` need normalized coordinates.
  enum class Wrap { clamp, border, repeat, mirror };

  Filter filter = Filter::nearest;
  Wrap wrap = Wrap::clamp;
  /// From 0 to 1, as in GLSL, rather than in pixels. Only these reach the mip levels.
  bool normalized_coordinates = false;
  /// A format such as GL_RGBA8 reads as the stored integers rather than as floats from 0 to 1.
  bool raw_integers = false;
  /// Eight-bit colours are taken as sRGB, and read as linear light.
  bool decode_srgb = false;

  friend bool operator==(const Sampling&, const Sampling&) = default;
};

}  // namespace cuglow
