target_sources(cuglow_runtime_compile PRIVATE
  launch_rules.cpp
  loaded_guard.cpp)
