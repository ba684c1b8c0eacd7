#include "image.hpp"

asm(".pushsection .rodata\n"
    ".globl cuglow_worker_image_begin, cuglow_worker_image_end\n"
    ".hidden cuglow_worker_image_begin, cuglow_worker_image_end\n"
    "cuglow_worker_image_begin:\n"
    ".incbin \"" CUGLOW_WORKER_IMAGE
    "\"\n"
    "cuglow_worker_image_end:\n"
    ".popsection\n");

extern "C" const char cuglow_worker_image_begin[];
extern "C" const char cuglow_worker_image_end[];

std::string_view cuglow::compiler::worker_image() {
  return {cuglow_worker_image_begin, cuglow_worker_image_end};
}
