target_sources(cuglow_runtime_compile PRIVATE
  choice.cpp
  file_outline.cpp
  number.cpp)
