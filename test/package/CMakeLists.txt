foreach(way installed subdirectory fetched)
  add_test(NAME package-${way} COMMAND ${CMAKE_COMMAND}
    -DWAY=${way} -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR} -DWORK=${CMAKE_CURRENT_BINARY_DIR}/${way}
    -DGENERATOR=${CMAKE_GENERATOR} -DCXX=${CMAKE_CXX_COMPILER} -DCUDA_INCLUDE=${CUGLOW_CUDA_INCLUDE_DIR}
    -DFAKE_DRIVER=$<TARGET_FILE:fake-cuda> -P ${CMAKE_CURRENT_SOURCE_DIR}/consume.cmake)
endforeach()

# Never built. It gives editors and the lint the flags for these files.
add_library(consumer_sources OBJECT EXCLUDE_FROM_ALL consumer/core_only.cpp consumer/ptx_only.cpp consumer/whole.cpp)
target_link_libraries(consumer_sources PRIVATE cuglow::cuglow)
set_target_properties(consumer_sources PROPERTIES UNITY_BUILD OFF)
