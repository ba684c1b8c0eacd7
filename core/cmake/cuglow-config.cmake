# find_package(cuglow) gives cuglow::cuglow, its three parts, and cuglow::c.
# find_package(cuglow COMPONENTS c) gives the C API alone, which needs no other package and no CUDA header.
# find_package(cuglow COMPONENTS ptx) gives cuglow::ptx alone, which needs fmt and nothing of CUDA or GL.
set(cuglow_c_FOUND TRUE)
set(cuglow_ptx_FOUND TRUE)
foreach(cuglow_component IN LISTS cuglow_FIND_COMPONENTS)
  if(NOT cuglow_${cuglow_component}_FOUND AND cuglow_FIND_REQUIRED_${cuglow_component})
    set(cuglow_FOUND FALSE)
    set(cuglow_NOT_FOUND_MESSAGE "cuglow has no component '${cuglow_component}'. Ask for c or ptx, or for none.")
    return()
  endif()
endforeach()

include(${CMAKE_CURRENT_LIST_DIR}/cuglow-c_targets.cmake)
list(FIND cuglow_FIND_COMPONENTS ptx cuglow_ptx_index)
if(NOT cuglow_FIND_COMPONENTS OR cuglow_ptx_index GREATER -1)
  include(CMakeFindDependencyMacro)
  find_dependency(fmt)
  include(${CMAKE_CURRENT_LIST_DIR}/cuglow-ptx_targets.cmake)
endif()
if(NOT cuglow_FIND_COMPONENTS)
  include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/cuglow-cxx_targets.cmake)
  # A program that links the static libraries loads the CPU device from here, unless it has a copy beside it.
  get_filename_component(cuglow_cpu_driver_folder ${CMAKE_CURRENT_LIST_DIR}/../../cuglow ABSOLUTE)
  set_property(TARGET cuglow::core APPEND PROPERTY
    INTERFACE_COMPILE_DEFINITIONS "CUGLOW_CPU_DRIVER_FOLDER=\"${cuglow_cpu_driver_folder}\"")
endif()
