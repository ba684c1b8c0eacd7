cuglow_add_test_suite(guard ON_GPU
  SOURCES
    edges_test.cpp
    faults_test.cpp
    members_test.cpp
    recovery_test.cpp
    replay_test.cpp
    rig.cpp
    rollback_test.cpp
    sound_test.cpp
    tables_test.cpp
    vast_grid_test.cpp
    waiting_blocks_test.cpp
  LIBRARIES cuglow_test_host)
target_include_directories(test-guard PRIVATE ${PROJECT_SOURCE_DIR}/runtime_compile/src)
cuglow_test_on_cpu(guard "[cpu]")
