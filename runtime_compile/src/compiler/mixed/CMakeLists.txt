target_sources(cuglow_runtime_compile PRIVATE
  built_ins.cpp
  header_kinds.cpp
  header_search.cpp
  mixed_compiler.cpp
  scanner.cpp)
