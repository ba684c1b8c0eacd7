add_executable(cuglow-bench
  bench.cpp
  child.cpp
  conversions.cpp
  frames.cpp
  guard.cpp
  images.cpp
  launches.cpp
  main.cpp
  picture.cpp
  plain_nvrtc.cpp
  reload.cpp
  report.cpp
  run.cpp
  smoothness.cpp
  texture.cpp
  video.cpp
  workloads.cpp)
target_link_libraries(cuglow-bench PRIVATE
  cuglow::cuglow cuglow_headless_gl cuglow_allocation_count cuglow_stage CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
add_dependencies(cuglow-bench cuglow)
cuglow_embed(cuglow-bench kernels HEADER kernels.hpp BASE ../../test/support/data/kernels
  FILES blur.cu heavy_headers.cu matrix_product.cu neighbours.cu raymarcher.cu reduction.cu tiny.cu)
cuglow_embed(cuglow-bench video_filter HEADER video_filter.hpp BASE ../scenes FILES video_filter.cu)
