# What other projects see of Peak: the same names whether it is installed or built inside them, the
# install rules, and the .deb. Every installed path is relative, so the tree can be moved.

include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/PeakAddLibrary.cmake)

add_executable(Peak::pkc ALIAS pkc)
add_library(peak_headers INTERFACE)
target_include_directories(peak_headers INTERFACE
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/stdlib/runtime>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set(libraries headers)
foreach(name mesh mpi)
  if(TARGET peak_${name})
    list(APPEND libraries ${name})
    target_link_libraries(peak_${name} INTERFACE peak_headers)
    add_dependencies(pkc peak_${name})
  endif()
endforeach()
foreach(name IN LISTS libraries)
  add_library(Peak::${name} ALIAS peak_${name})
  set_target_properties(peak_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()

if(NOT PEAK_INSTALL)
  return()
endif()

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(pkc PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
list(TRANSFORM libraries PREPEND peak_ OUTPUT_VARIABLE targets)
install(TARGETS pkc ${targets} EXPORT PeakTargets)
install(FILES stdlib/runtime/peak.h TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Peak)
write_basic_package_version_file(PeakConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT PeakTargets NAMESPACE Peak:: DESTINATION ${package_folder})
install(FILES cmake/PeakConfig.cmake cmake/PeakAddLibrary.cmake
              ${PROJECT_BINARY_DIR}/PeakConfigVersion.cmake DESTINATION ${package_folder})

# peak.pc has the flags for any built kernel; peak-mesh.pc and peak-mpi.pc add their library.
file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
foreach(name IN LISTS libraries)
  set(package peak-${name})
  set(library "-L\${libdir} -lpeak_${name} ")
  if(name STREQUAL headers)
    set(package peak)
    set(library "")
  endif()
  configure_file(packaging/peak.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

configure_file(packaging/pkc.1.in pkc.1 @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/pkc.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.bash RENAME pkc
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES packaging/completion.zsh RENAME _pkc
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(DIRECTORY editors/vim/ DESTINATION ${CMAKE_INSTALL_DATADIR}/vim/vimfiles)
install(DIRECTORY editors/textmate DESTINATION ${CMAKE_INSTALL_DATADIR}/peak)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/peak
        USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME peak)
set(CPACK_PACKAGE_CONTACT "The Peak project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# Beside the libraries that dpkg-shlibdeps finds: `cc` links a .so, and built kernels use OpenMP.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc, libc6-dev, libgomp1")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS spin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, openmpi-bin, libopenmpi-dev")
include(CPack)
