cuglow_add_test_suite(source MOVED_TO_CPU like_nvcc_test
  SOURCES
    exercise_scanner.cpp
    like_nvcc_test.cpp
    link_test.cpp
    mixed_test.cpp
    numbers_test.cpp
    options_test.cpp
    scanner_test.cpp
  LIBRARIES cuglow::runtime_compile cuglow_test_host)
target_include_directories(test-source PRIVATE ${PROJECT_SOURCE_DIR}/runtime_compile/src ../compiler)
target_compile_definitions(test-source PRIVATE CUGLOW_REFERENCE_NVCC="${CUGLOW_REFERENCE_NVCC}")

add_test(NAME source-on-gpu COMMAND test-source --real-driver [gpu])
set_tests_properties(source-on-gpu PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
cuglow_test_with_old_toolkit(source 12.0 "~[#scanner_test]~[#numbers_test]")
cuglow_test_with_old_toolkit(source 12.4 "~[#scanner_test]~[#numbers_test]")

cuglow_add_fuzzer(source LIBRARY cuglow_runtime_compile SOURCES exercise_scanner.cpp fuzz_scanner.cpp)
target_include_directories(fuzz-source PRIVATE ${PROJECT_SOURCE_DIR}/runtime_compile/src)
