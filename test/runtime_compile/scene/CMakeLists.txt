# A program of their own would cost more to build than these cases take to run. Passes, buffers and rollback
# are tested further through the viewer, in tools/viewer/scene_test.cpp.
target_sources(test-pictures PRIVATE live_scene_test.cpp)
