find_path(CUGLOW_VULKAN_INCLUDE_DIR vulkan/vulkan.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include
          DOC "The folder that holds vulkan/vulkan.h")
if(NOT CUGLOW_VULKAN_INCLUDE_DIR)
  message(STATUS "cuglow: Vulkan's headers were not found, so there will be no Vulkan example")
  return()
endif()
add_subdirectory(../../common/vulkan common)

add_executable(example-vulkan main.cpp options.cpp renderer.cpp screen.cpp)
target_link_libraries(example-vulkan PRIVATE cuglow::cuglow cuglow_vulkan_device glfw)
# That target makes the link to the kernels' folder.
add_dependencies(example-vulkan cuglow_example_parts)
add_dependencies(cuglow_examples example-vulkan)

if(CUGLOW_BUILD_TESTS)
  # The tests are declared after the tools.
  cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL target_link_libraries test-examples PRIVATE cuglow_vulkan_device)
endif()
