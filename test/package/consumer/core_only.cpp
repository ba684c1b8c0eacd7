#include <cuglow/error.hpp>
#include <cuglow/gl_buffer.hpp>

int main() try {
  const auto gpu = cuglow::Context::primary();
  const cuglow::GlBuffer buffer{gpu, 1};
  return 1;
} catch (const cuglow::Error& error) {
  return error.code() == cuglow::ErrorCode::no_gl_context ? 0 : 1;
}
