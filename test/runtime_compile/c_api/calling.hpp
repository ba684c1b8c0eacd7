#pragma once

#include <cuglow/cuglow.h>

#include <memory>

#include "support/host.hpp"

#define OK(call)                             \
  do {                                       \
    const cuglow_status status = call;       \
    INFO(#call ": " << cuglow_last_error()); \
    REQUIRE(status == CUGLOW_OK);            \
  } while (false)

namespace cuglow::test {

template <class Object>
using Owner = std::unique_ptr<Object, void (*)(Object*)>;

template <class Object>
Owner<Object> make(void (*destroy)(Object*), auto create, auto... arguments) {
  Object* made = nullptr;
  OK(create(arguments..., &made));
  return {made, destroy};
}

/// The host's context and stream, lent to the C API.
struct CHost {
  Host host;
  Owner<cuglow_context> context = make(cuglow_context_destroy, cuglow_context_borrow, host.gpu.handle());
  Owner<cuglow_stream> stream =
      make(cuglow_stream_destroy, cuglow_stream_borrow, context.get(), host.stream.handle());
};

}  // namespace cuglow::test
