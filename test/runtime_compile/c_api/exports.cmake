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
string(REGEX MATCHALL "static inline [a-z_]+ cuglow_[a-z_]+" inline "${text}")
list(TRANSFORM inline REPLACE ".* " "")
# Version 0.1 had these in the library, and they stay there for programs that were linked to them.
list(REMOVE_ITEM inline cuglow_convert_video cuglow_cover cuglow_launch cuglow_mapped_texture cuglow_present
     cuglow_program_create cuglow_resource_describe)
list(REMOVE_ITEM declared ${inline})
list(SORT exported)
list(SORT declared)
if(NOT exported STREQUAL declared)
  message(FATAL_ERROR "exported: ${exported}\ndeclared: ${declared}")
endif()
