cuglow_add_library(runtime_compile
  src/compiler/advice.cpp
  src/compiler/assembler.cpp
  src/compiler/assemblers.cpp
  src/compiler/background.cpp
  src/compiler/cache.cpp
  src/compiler/compiler.cpp
  src/compiler/diagnostic.cpp
  src/compiler/directives.cpp
  src/compiler/logs.cpp
  src/compiler/minimal.cpp
  src/compiler/nvrtc_call.cpp
  src/compiler/precompiled.cpp
  src/compiler/prelude.cpp
  src/compiler/request.cpp
  src/compiler/shims.cpp
  src/compiler/snapshot.cpp
  src/compiler/source.cpp
  src/compiler/system.cpp
  src/compiler/toolkit.cpp
  src/guard/launch_rules.cpp
  src/guard/loaded_guard.cpp
  src/live/binding.cpp
  src/live/build.cpp
  src/live/builder.cpp
  src/live/draft_policy.cpp
  src/live/earlier_builds.cpp
  src/live/file_watcher.cpp
  src/live/folder_events.cpp
  src/live/live_kernel.cpp
  src/live/live_program.cpp
  src/live/names.cpp
  src/live/pipeline.cpp
  src/live/program.cpp
  src/live/recovery.cpp
  src/live/reload.cpp
  src/live/stream_order.cpp
  src/live/type_ids.cpp
  src/live/variables.cpp
  src/pictures/built_in.cpp
  src/pictures/presenter.cpp
  src/pictures/video_converter.cpp)
target_include_directories(cuglow_runtime_compile PRIVATE src)
target_compile_definitions(cuglow_runtime_compile PRIVATE CUGLOW_BUILD_INCLUDE_DIR="${CUGLOW_CUDA_INCLUDE_DIR}")
target_link_libraries(cuglow_runtime_compile
  PUBLIC cuglow::core cuglow::ptx
  PRIVATE PkgConfig::cuglow_epoxy PkgConfig::cuglow_xxhash Threads::Threads)

file(GLOB shims CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/src/compiler/shims src/compiler/shims/[a-z]*)
cuglow_embed(cuglow_runtime_compile shim_files HEADER shim_files.hpp BASE src/compiler/shims FILES ${shims})
cuglow_embed(cuglow_runtime_compile picture_kernels HEADER picture_kernels.hpp BASE src/pictures
  FILES channels.cuh jobs.hpp present.cu video.cu)

add_subdirectory(src/c_api)
