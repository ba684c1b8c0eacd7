add_executable(cuglow-bench-cpu main.cpp scalar.cpp)
target_link_libraries(cuglow-bench-cpu PRIVATE cuglow_ptx_execute cuglow::runtime_compile fmt::fmt)
target_include_directories(cuglow-bench-cpu SYSTEM PRIVATE ../scenes ../../test/support/data/kernels)
set_source_files_properties(scalar.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
cuglow_embed(cuglow-bench-cpu cpu_scenes HEADER cpu_scenes.hpp BASE ../..
  FILES tools/scenes/default.cu test/support/data/kernels/raymarcher.cu)
