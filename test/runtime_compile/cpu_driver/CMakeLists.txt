add_executable(test-cpu-driver
  choice_test.cpp
  faults_test.cpp
  memory_test.cpp
  queue_test.cpp)
target_link_libraries(test-cpu-driver PRIVATE cuglow_test_host)
cuglow_test_on_cpu(cpu-driver "~[.]")
