# LIBRARY must export the functions that the C headers under INCLUDE declare, and nothing else.
execute_process(COMMAND ${NM} --dynamic --defined-only --format=just-symbols ${LIBRARY}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" exported "${symbols}")
file(GLOB_RECURSE headers ${INCLUDE}/*.h)
foreach(header IN LISTS headers)
  file(READ ${header} part)
  string(APPEND text "${part}")
endforeach()
string(REGEX MATCHALL "cuglow_[a-z_]+\\(" declared "${text}")
list(TRANSFORM declared REPLACE "\\(" "")
list(REMOVE_DUPLICATES declared)
# The other inline functions were once in the library, and stay there for programs that were linked to them.
list(REMOVE_ITEM declared cuglow_try_launch)
list(SORT exported)
list(SORT declared)
if(NOT exported STREQUAL declared)
  message(FATAL_ERROR "exported: ${exported}\ndeclared: ${declared}")
endif()
