#include <cuglow/c/compiler.h>
#include <cuglow/c/external.h>
#include <cuglow/cuglow.h>
#include <stdio.h>

int main(void) {
  const cuglow_parameter parameter = {CUGLOW_INTEGER, sizeof(int)};
  const int value = 7;
  const void* arguments[1];
  cuglow_context* gpu = NULL;
  cuglow_stream* stream = NULL;
  cuglow_program* program = NULL;
  cuglow_kernel* idle = NULL;
  cuglow_launch_shape shape;
  bool failed;

  arguments[0] = &value;
  failed = cuglow_context_primary(0, &gpu) || cuglow_stream_create(gpu, &stream) ||
           cuglow_program_create(gpu, "idle.cu", "__global__ void idle(int) {}", NULL, &program) ||
           cuglow_program_kernel(program, "idle", &parameter, 1, CUGLOW_REQUIRED, &idle) ||
           !cuglow_kernel_ready(idle) || cuglow_cover(1, 1, 1, &shape) ||
           cuglow_launch(idle, stream, &shape, arguments, NULL, 1);
  printf("cuglow %s: %s\n", cuglow_version(), failed ? cuglow_last_error() : "launched");

  cuglow_kernel_destroy(idle);
  cuglow_program_destroy(program);
  cuglow_stream_destroy(stream);
  cuglow_context_destroy(gpu);
  return failed;
}
