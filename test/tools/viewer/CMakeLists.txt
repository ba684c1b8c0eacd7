pkg_check_modules(cuglow_viewer_tests REQUIRED IMPORTED_TARGET stb x11)

cuglow_add_test_suite(viewer ON_GPU
  SOURCES
    arrays_test.cpp
    capture_test.cpp
    command_test.cpp
    cpu_device_test.cpp
    cpu_window_test.cpp
    examples_test.cpp
    input_test.cpp
    kernel_test.cpp
    named_inputs_test.cpp
    output_test.cpp
    probes_test.cpp
    preset_test.cpp
    recordings_test.cpp
    resolution_test.cpp
    scene_test.cpp
    sound_test.cpp
    viewing.cpp
    window_test.cpp
  LIBRARIES cuglow_test_host cuglow_stage PkgConfig::cuglow_viewer_tests)
add_dependencies(test-viewer cuglow)
cuglow_test_on_cpu(viewer "[#cpu_device_test],[#cpu_window_test],[#examples_test],[#kernel_test],[runs-kernels]")
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
  add_library(keep_libraries OBJECT keep_libraries.cpp)
  target_link_libraries(cuglow PRIVATE keep_libraries)
endif()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/tools/scenes ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/scenes SYMBOLIC)
