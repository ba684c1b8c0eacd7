cuglow_add_test_suite(core ON_GPU
  SOURCES
    context_test.cpp
    driver_test.cpp
    external_test.cpp
    framebuffer_test.cpp
    gl_buffer_test.cpp
    gl_format_test.cpp
    gl_image_test.cpp
    gl_lifetime_test.cpp
    gles_test.cpp
    launch_test.cpp
    memory_test.cpp
    pitched_test.cpp
  LIBRARIES cuglow_test_host)

add_test(NAME dangling-views COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER}
  -DCUGLOW_HEADERS=${PROJECT_SOURCE_DIR}/core/include -DCUDA_HEADERS=${CUGLOW_CUDA_INCLUDE_DIR}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/dangling_views.cmake)
cuglow_test_on_cpu(core "[cpu],[#pitched_test]")
