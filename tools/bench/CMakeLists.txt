add_executable(cuglow-bench
  bench.cpp
  busy_editor.cpp
  child.cpp
  conversions.cpp
  frame_budget.cpp
  frames.cpp
  graphs.cpp
  guard.cpp
  images.cpp
  large_projects.cpp
  launches.cpp
  main.cpp
  picture.cpp
  plain_nvrtc.cpp
  probes.cpp
  reload.cpp
  report.cpp
  run.cpp
  session.cpp
  smoothness.cpp
  texture.cpp
  video.cpp
  vulkan.cpp
  workloads.cpp)
target_link_libraries(cuglow-bench PRIVATE
  cuglow::cuglow cuglow_headless_gl cuglow_allocation_count cuglow_stage CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
target_link_libraries(cuglow-bench PRIVATE $<TARGET_NAME_IF_EXISTS:cuglow_vulkan_device>)
add_dependencies(cuglow-bench cuglow)
cuglow_embed(cuglow-bench kernels HEADER kernels.hpp BASE ../../test/support/data/kernels
  FILES blur.cu heavy_headers.cu matrix_product.cu neighbours.cu raymarcher.cu reduction.cu tiny.cu)
cuglow_embed(cuglow-bench scenes HEADER scenes.hpp BASE ../scenes FILES default.cu video_filter.cu)
