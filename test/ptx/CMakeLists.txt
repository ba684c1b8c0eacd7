cuglow_add_test_suite(ptx
  SOURCES
    control_flow_test.cpp
    diff_test.cpp
    exercise.cpp
    findings_test.cpp
    guard_test.cpp
    link_test.cpp
    malformed_test.cpp
    parse_test.cpp
    reflection_test.cpp
    rewriter_test.cpp
    samples_test.cpp
    summary_test.cpp
  LIBRARIES cuglow::ptx)

# What the library says of a module, beside what the assembler and the driver say.
cuglow_add_test_suite(ptx-assembled ON_GPU
  SOURCES assembled_test.cpp exercise.cpp occupancy_test.cpp
  LIBRARIES cuglow::ptx cuglow::runtime_compile)

# Only clang can link the fuzzer, but any compiler can keep its entry point from going stale.
add_library(fuzz_entry OBJECT fuzz.cpp)
target_link_libraries(fuzz_entry PRIVATE cuglow::ptx)

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  get_target_property(sources cuglow_ptx SOURCES)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/ptx/)
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  add_executable(fuzz-ptx EXCLUDE_FROM_ALL exercise.cpp fuzz.cpp ${sources})
  target_include_directories(fuzz-ptx PRIVATE ${PROJECT_SOURCE_DIR}/ptx/include ${PROJECT_SOURCE_DIR}/ptx/src)
  target_compile_options(fuzz-ptx PRIVATE -O1 -g -D_GLIBCXX_ASSERTIONS ${sanitizers})
  target_link_libraries(fuzz-ptx PRIVATE fmt::fmt ${sanitizers})
endif()
