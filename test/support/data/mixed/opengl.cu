// A host's GL headers, whose types the kernel uses too.
#include <epoxy/gl.h>

#include <cuda_runtime.h>

static GLuint buffer;
static cudaGraphicsResource* resource;

extern "C" __global__ void fill(GLfloat* out) { out[threadIdx.x] = GLubyte(threadIdx.x * 9) + GL_TRIANGLES; }

void draw() {
  glBindBuffer(GL_ARRAY_BUFFER, buffer);
  cudaGraphicsMapResources(1, &resource);
}
