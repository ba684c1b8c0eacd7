add_executable(compile-once compile_once.cpp)
target_link_libraries(compile-once PRIVATE cuglow::runtime_compile fmt::fmt)

add_executable(worker-host worker_host.cpp)
target_link_libraries(worker-host PRIVATE cuglow::cuglow fmt::fmt)

cuglow_add_test_suite(compiler
  SOURCES assembler_test.cpp bytes_test.cpp cache_test.cpp compiler_test.cpp includes_test.cpp
          never_stale_test.cpp precompiled_test.cpp real_code_test.cpp
    reflector_test.cpp worker_test.cpp
  LIBRARIES cuglow::runtime_compile cuglow_test_host nlohmann_json::nlohmann_json)
# The cold compile that results are checked against calls NVRTC directly.
target_include_directories(test-compiler PRIVATE ${PROJECT_SOURCE_DIR}/runtime_compile/src)
# Only as a reference, where it is installed.
find_program(CUGLOW_REFERENCE_NVCC nvcc HINTS ${CUGLOW_CUDA_INCLUDE_DIR}/../bin ${CUGLOW_CUDA_INCLUDE_DIR}/../../../bin)
target_compile_definitions(test-compiler PRIVATE CUGLOW_REFERENCE_NVCC="${CUGLOW_REFERENCE_NVCC}")
add_dependencies(test-compiler compile-once worker-host)

add_test(NAME compiler-on-gpu COMMAND test-compiler --real-driver [gpu])
add_test(NAME compiler-with-old-nvrtc COMMAND sh -c [[
  test -n "$CUGLOW_OLD_NVRTC" || { echo "skipped: CUGLOW_OLD_NVRTC names no older libnvrtc.so"; exit 77; }
  CUGLOW_NVRTC_LIBRARY=$CUGLOW_OLD_NVRTC exec "$0"]] $<TARGET_FILE:test-compiler>)
set_tests_properties(compiler-on-gpu compiler-with-old-nvrtc PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(compiler-on-gpu PROPERTIES RESOURCE_LOCK gpu)
