add_library(cuglow_test_support STATIC main.cpp files.cpp process.cpp)
target_include_directories(cuglow_test_support PUBLIC ..)
target_link_libraries(cuglow_test_support PUBLIC Catch2::Catch2 cuglow::core fmt::fmt)

add_subdirectory(fake_driver)
add_library(nvrtc-alone MODULE nvrtc_alone.cpp)
set_target_properties(nvrtc-alone PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

# For tests that use the driver or GL.
add_library(cuglow_test_host STATIC allocations.cpp gl_images.cpp gl_objects.cpp host.cpp)
target_link_libraries(cuglow_test_host
  PUBLIC cuglow_test_support cuglow::cuglow cuglow_headless_gl cuglow_allocation_count)
add_dependencies(cuglow_test_host fake-cuda nvrtc-alone)

# Tests find their data beside the program, so build/bin can be copied to a machine with a GPU.
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/data ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/test-data SYMBOLIC)
