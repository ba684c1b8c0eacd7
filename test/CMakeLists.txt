find_package(Catch2 REQUIRED)
find_package(nlohmann_json REQUIRED)

# Assertion macros take three times as long to compile with optimisation, and no test is timed.
add_compile_options(-O0)

add_subdirectory(support)

# Builds build/bin/test-NAME, which runs against the fake driver. With ON_GPU it is run a second time,
# against the real one.
function(cuglow_add_test_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ON_GPU" "" "SOURCES;LIBRARIES")
  add_executable(test-${name} ${arg_SOURCES})
  target_link_libraries(test-${name} PRIVATE cuglow_test_support ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND test-${name})
  if(arg_ON_GPU)
    add_test(NAME ${name}-on-gpu COMMAND test-${name} --real-driver)
    set_tests_properties(${name}-on-gpu PROPERTIES SKIP_RETURN_CODE 77 RESOURCE_LOCK gpu)
    set_property(GLOBAL APPEND PROPERTY cuglow_gpu_tests ${name}-on-gpu)
  endif()
endfunction()

add_subdirectory(core)
add_subdirectory(ptx)
add_subdirectory(runtime_compile/c_api)
add_subdirectory(runtime_compile/compiler)
add_subdirectory(runtime_compile/guard)
add_subdirectory(runtime_compile/live)
add_subdirectory(runtime_compile/pictures)
add_subdirectory(runtime_compile/source)
add_subdirectory(stress)
add_subdirectory(tools/inspector)
if(CUGLOW_BUILD_VIEWER)
  add_subdirectory(tools/examples)
  add_subdirectory(tools/run)
  add_subdirectory(tools/viewer)
endif()
if(CUGLOW_INSTALL)
  add_subdirectory(package)
endif()

get_property(gpu_tests GLOBAL PROPERTY cuglow_gpu_tests)
add_test(NAME real-faults-on-gpu COMMAND test-guard --real-driver [real-faults])
set_tests_properties(real-faults-on-gpu PROPERTIES SKIP_RETURN_CODE 77 DEPENDS "${gpu_tests}")
