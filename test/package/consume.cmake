# Builds and runs the project in consumer/, which gets cuglow in one WAY.
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${WORK} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(configure folder)
  run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/consumer -B ${folder} -G ${GENERATOR} -DWAY=${WAY}
      -DCMAKE_CXX_COMPILER=${CXX} -DCUGLOW_CUDA_INCLUDE_DIR=${CUDA_INCLUDE} --no-warn-unused-cli ${ARGN})
endfunction()

function(build_and_run folder program)
  run(${CMAKE_COMMAND} --build ${folder} --target ${program})
  run(${WORK}/${folder}/${program})
endfunction()

# Builds a copy of the example, which can therefore reach nothing else in the checkout.
function(build_and_run_flock prefix)
  file(COPY ${SOURCE}/tools/examples/flock/ DESTINATION ${WORK}/flock_source)
  run(${CMAKE_COMMAND} -S flock_source -B flock -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${CXX} -DCMAKE_UNITY_BUILD=ON
      -DCUGLOW_CUDA_INCLUDE_DIR=${CUDA_INCLUDE} -DCMAKE_PREFIX_PATH=${prefix})
  run(${CMAKE_COMMAND} --build flock)

  # The fake driver runs no kernel, but it has graphs. One capture must last through the reload.
  execute_process(COMMAND ${WORK}/flock/example-flock --frames 4 --wind-from 2 --no-check
                  OUTPUT_VARIABLE output ECHO_OUTPUT_VARIABLE COMMAND_ERROR_IS_FATAL ANY)
  if(NOT output MATCHES "graph captures: 1, live nodes: 2\n")
    message(FATAL_ERROR "the flock's graph did not follow the reload")
  endif()
  if(EXISTS ${BUILD}/bin/libcuglow-cpu.so)
    run(${CMAKE_COMMAND} -E env CUGLOW_DEVICE=cpu ${WORK}/flock/example-flock --save flock.ppm)
  endif()
endfunction()

file(REMOVE_RECURSE ${WORK})
file(MAKE_DIRECTORY ${WORK})
set(ENV{CUGLOW_CUDA_LIBRARY} ${FAKE_DRIVER})
set(ENV{XDG_CACHE_HOME} ${WORK}/cache)

if(WAY STREQUAL "installed")
  run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${WORK}/first)
  set(prefix "${WORK}/moved prefix")
  file(RENAME ${WORK}/first ${prefix})
  file(GLOB_RECURSE package_files ${prefix}/*.cmake)
  foreach(file IN LISTS package_files)
    file(READ ${file} text)
    string(FIND "${text}" ${SOURCE} at)
    if(at GREATER_EQUAL 0)
      message(FATAL_ERROR "${file} names the checkout")
    endif()
  endforeach()

  file(READ ${SOURCE}/README.md readme)
  string(REGEX MATCH "```cpp\n([^`]+)```" _ "${readme}")
  file(WRITE ${WORK}/readme.cpp "${CMAKE_MATCH_1}\nint main() { return &run == nullptr; }")
  configure(cxx -DCMAKE_PREFIX_PATH=${prefix} -DREADME_SNIPPET=${WORK}/readme.cpp)
  build_and_run(cxx readme)
  build_and_run(cxx whole)
  configure(c -DCMAKE_PREFIX_PATH=${prefix} -DWAY=c_only -DCUGLOW_CUDA_INCLUDE_DIR=)
  build_and_run(c from_c)
  configure(ptx -DCMAKE_PREFIX_PATH=${prefix} -DWAY=ptx_only -DCUGLOW_CUDA_INCLUDE_DIR=)
  build_and_run(ptx ptx_only)

  if(EXISTS ${BUILD}/bin/libcuglow-cpu.so)
    # Neither program is anywhere near the CPU's driver.
    run(${CMAKE_COMMAND} -E env CUGLOW_DEVICE=cpu ${WORK}/cxx/whole)
    run(${CMAKE_COMMAND} -E env CUGLOW_DEVICE=cpu ${WORK}/c/from_c)
  endif()

  file(WRITE ${WORK}/empty.cu "__global__ void empty() {}")
  run(${prefix}/bin/cuglow-ptx empty.cu)
  if(EXISTS ${BUILD}/bin/cuglow)
    run(${prefix}/bin/cuglow new scene.cu)
    run(${prefix}/bin/cuglow render scene.cu -o scene.png --size 8x8)
    run(${prefix}/bin/cuglow run --source empty.cu -- ${CMAKE_COMMAND} -E true)
    # It needs GLFW, as the viewer does.
    build_and_run_flock(${prefix})
  endif()
elseif(WAY STREQUAL "subdirectory")
  # Building the libraries again would take minutes. This compiles against them, and the next way links one.
  configure(build -DCUGLOW=${SOURCE} -DCMAKE_OPTIMIZE_DEPENDENCIES=ON)
  run(${CMAKE_COMMAND} --build build --target whole_object)
else()
  # A repository of the working tree, which need not be committed, nor a checkout at all.
  file(COPY ${SOURCE}/CMakeLists.txt ${SOURCE}/core ${SOURCE}/ptx ${SOURCE}/runtime_compile DESTINATION ${WORK}/origin)
  run(git init --quiet --initial-branch=main origin)
  run(git -C origin add .)
  run(git -C origin -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit --quiet -m test)
  configure(build -DCUGLOW=file://${WORK}/origin)
  build_and_run(build core_only)
endif()
