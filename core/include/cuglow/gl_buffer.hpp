#pragma once

#include <cuglow/context.hpp>
#include <cuglow/gl_resource.hpp>

#include <cstddef>

namespace cuglow {

/// A GL buffer that kernels can address inside a Mapping. Registering is slow, so keep it across frames.
/// If glBufferData gives the buffer another size, the next Mapping registers it again.
///
/// A buffer with GL_MAP_PERSISTENT_BIT is copied on the GPU at each end of a Mapping, and unless its access
/// is Access::read, the end of the Mapping waits for that. Do not write through its pointer during the
/// Mapping.
class GlBuffer : public GlResource {
 public:
  GlBuffer(const ContextRef& context, unsigned buffer, Access access = Access::read_write,
           Transfer transfer = Transfer::shared);

  /// As of the last registration.
  [[nodiscard]] std::size_t size_bytes() const;
  /// Gives the GL buffer new, undefined storage with the same usage hint.
  void resize(std::size_t bytes);
};

}  // namespace cuglow
