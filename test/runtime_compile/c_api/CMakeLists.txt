cuglow_add_test_suite(c-api ON_GPU
  SOURCES c_api_test.cpp compiling_test.cpp external_test.cpp graphs_test.cpp guard_test.cpp probes_test.cpp
    scenes_test.cpp
  LIBRARIES cuglow_test_host cuglow::c ${CMAKE_DL_LIBS})
add_test(NAME c-api-exports COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:cuglow_c>
  -DINCLUDE=${PROJECT_SOURCE_DIR}/runtime_compile/include -P ${CMAKE_CURRENT_SOURCE_DIR}/exports.cmake)
cuglow_test_on_cpu(c-api "[cpu]")
