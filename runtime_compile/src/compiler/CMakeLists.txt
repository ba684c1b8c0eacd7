target_sources(cuglow_runtime_compile PRIVATE
  advice.cpp
  assembler.cpp
  assemblers.cpp
  brief_log.cpp
  byte_ff.cpp
  cache.cpp
  compiler.cpp
  diagnostic.cpp
  directives.cpp
  logs.cpp
  minimal.cpp
  nvrtc_call.cpp
  precompiled.cpp
  prelude.cpp
  reflector.cpp
  request.cpp
  shims.cpp
  snapshot.cpp
  source.cpp
  system.cpp
  toolkit.cpp)

add_subdirectory(worker)
