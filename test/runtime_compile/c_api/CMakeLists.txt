cuglow_add_test_suite(c-api ON_GPU SOURCES c_api_test.cpp LIBRARIES cuglow_test_host cuglow::c ${CMAKE_DL_LIBS})
add_test(NAME c-api-exports COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:cuglow_c>
  -DHEADER=${PROJECT_SOURCE_DIR}/runtime_compile/include/cuglow/cuglow.h -P ${CMAKE_CURRENT_SOURCE_DIR}/exports.cmake)
cuglow_test_on_cpu(c-api "[cpu]")
