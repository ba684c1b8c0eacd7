target_sources(cuglow_runtime_compile PRIVATE
  binding.cpp
  build.cpp
  builder.cpp
  draft_policy.cpp
  earlier_builds.cpp
  file_watcher.cpp
  folder_events.cpp
  live_kernel.cpp
  live_program.cpp
  names.cpp
  pipeline.cpp
  program.cpp
  recovery.cpp
  reload.cpp
  stream_order.cpp
  type_ids.cpp
  variables.cpp)
