target_sources(cuglow_runtime_compile PRIVATE
  declared_memory.cpp
  driver_memory.cpp
  launch_rules.cpp
  loaded_guard.cpp
  range_table.cpp)
