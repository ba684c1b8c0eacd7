# cmake --install and cpack. Nothing installed names an absolute path, so the tree may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/cuglow)

set_target_properties(cuglow_cuglow PROPERTIES EXPORT_NAME cuglow)
install(TARGETS cuglow_core cuglow_ptx cuglow_runtime_compile cuglow_cuglow
        EXPORT cuglow-cxx INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS cuglow_c EXPORT cuglow-c INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY core/include/ ptx/include/ runtime_compile/include/ TYPE INCLUDE)
foreach(program cuglow cuglow-ptx)
  if(TARGET ${program})
    install(TARGETS ${program})
  endif()
endforeach()
if(TARGET cuglow)
  install(TARGETS cuglow-run-engine cuglow-run-preload DESTINATION ${CMAKE_INSTALL_LIBDIR}/cuglow)
  # The tools have these built in. They are for editors.
  install(DIRECTORY tools/viewer/device/cuglow TYPE INCLUDE)
endif()
install(FILES LICENSE TYPE DOC)
install(DIRECTORY docs/ TYPE DOC)

foreach(part cuglow-cxx cuglow-c)
  install(EXPORT ${part} FILE ${part}_targets.cmake NAMESPACE cuglow:: DESTINATION ${package_dir})
endforeach()
write_basic_package_version_file(cuglow-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES core/cmake/cuglow-config.cmake core/cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/cuglow-config-version.cmake DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "cuglow")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libepoxy-dev, libfmt-dev, libxxhash-dev, pkg-config")
  include(CPack)
endif()
