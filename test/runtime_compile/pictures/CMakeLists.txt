cuglow_add_test_suite(pictures ON_GPU SOURCES presenter_test.cpp video_test.cpp LIBRARIES cuglow_test_host)
cuglow_test_on_cpu(pictures "[cpu]")
