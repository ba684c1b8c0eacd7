cmake_minimum_required(VERSION 3.25)
project(cuglow VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Edit CUDA kernels while they run against OpenGL buffers and textures")

option(CUGLOW_BUILD_TOOLS "Build the inspector" ${PROJECT_IS_TOP_LEVEL})
option(CUGLOW_BUILD_VIEWER "With the tools: build the viewer, the examples and the benchmark" ON)
option(CUGLOW_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CUGLOW_BUILD_FUZZERS "With the tests: build the fuzzers, which needs clang and a sanitizer" OFF)
option(CUGLOW_INSTALL "Add the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(CUGLOW_WARNINGS_AS_ERRORS "Stop at the first compiler warning" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
  if(CMAKE_UNITY_BUILD)
    # Whole targets, so that adding a file cannot bring two other files' names together.
    set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  else()
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  endif()
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wformat=2
                    "$<$<COMPILE_LANGUAGE:CXX>:-Wold-style-cast;-Wnon-virtual-dtor;-Woverloaded-virtual>")
set(CMAKE_COMPILE_WARNING_AS_ERROR ${CUGLOW_WARNINGS_AS_ERRORS})

include(core/cmake/dependencies.cmake)
include(core/cmake/targets.cmake)

add_subdirectory(core)
add_subdirectory(ptx)
add_subdirectory(runtime_compile)

add_library(cuglow_cuglow INTERFACE)
add_library(cuglow::cuglow ALIAS cuglow_cuglow)
target_link_libraries(cuglow_cuglow INTERFACE cuglow::core cuglow::ptx cuglow::runtime_compile)

if(CUGLOW_BUILD_TOOLS OR CUGLOW_BUILD_TESTS)
  add_subdirectory(tools)
endif()
if(CUGLOW_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
if(CUGLOW_INSTALL)
  include(core/cmake/install.cmake)
endif()
