# Declares the library cuglow::NAME, whose public headers are in the calling folder's include/.
function(cuglow_add_library name)
  add_library(cuglow_${name} STATIC ${ARGN})
  add_library(cuglow::${name} ALIAS cuglow_${name})
  set_target_properties(cuglow_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(cuglow_${name} PUBLIC cxx_std_20)
  target_include_directories(cuglow_${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(cuglow_${name} PRIVATE fmt::fmt)
endfunction()

# Compiles text files into TARGET. The generated HEADER defines `embedded::NAME`, an array of
# {path, text} pairs, where path is relative to BASE.
function(cuglow_embed target name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "HEADER;BASE" "FILES")
  set(entries "")
  foreach(file IN LISTS arg_FILES)
    cmake_path(ABSOLUTE_PATH arg_BASE OUTPUT_VARIABLE base)
    cmake_path(SET path NORMALIZE ${base}/${file})
    file(READ ${path} text)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    string(APPEND entries "    {\"${file}\", R\"cuglow(${text})cuglow\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT embedded/${arg_HEADER} @ONLY CONTENT [[
#pragma once
#include <string_view>
#include <utility>
namespace cuglow::embedded {
inline constexpr std::pair<std::string_view, std::string_view> @name@[] = {
@entries@};
}
]])
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()

# For a target that mostly reads a command line or writes JSON. Those libraries take twice as long to compile at -O3.
function(cuglow_optimise_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()
