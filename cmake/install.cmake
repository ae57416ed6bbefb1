# cmake --install: headers, libraries, the command, docs, and files for find_package and pkg-config.
# Nothing installed names the prefix, so it can be chosen at install time, or moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(libraries isobit)
if(TARGET isobit_shared)
  list(APPEND libraries isobit_shared)
endif()
install(TARGETS ${libraries} EXPORT isobit INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/isobit TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
# The headers and the library's messages point to these.
install(DIRECTORY docs TYPE DOC)
if(TARGET isobit_cli AND NOT EMSCRIPTEN)
  install(TARGETS isobit_cli)
endif()

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/isobit)
install(EXPORT isobit NAMESPACE isobit:: FILE isobit-targets.cmake DESTINATION ${package_directory})
write_basic_package_version_file(isobit-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/isobit-config.cmake ${PROJECT_BINARY_DIR}/isobit-config-version.cmake
        DESTINATION ${package_directory})

file(RELATIVE_PATH headers_from_pkgconfig
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(NOT EMSCRIPTEN)
  set(private_libraries -pthread)
endif()
configure_file(cmake/isobit.pc.in isobit.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/isobit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
