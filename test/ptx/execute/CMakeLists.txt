cuglow_add_test_suite(execute ON_GPU
  SOURCES
    devices.cpp
    faults_test.cpp
    forms.cpp
    instructions_test.cpp
    kernels_test.cpp
    textures_test.cpp
    trials.cpp
  LIBRARIES cuglow_ptx_execute cuglow::runtime_compile PkgConfig::cuglow_highway)

cuglow_add_fuzzer(execute LIBRARY cuglow_ptx_execute SOURCES fuzz.cpp)
