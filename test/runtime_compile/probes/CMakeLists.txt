cuglow_add_test_suite(probes ON_GPU SOURCES nan_test.cpp profile_test.cpp watch_test.cpp LIBRARIES cuglow_test_host)
cuglow_test_on_cpu(probes "[cpu]")
