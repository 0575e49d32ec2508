pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# Each unit/COMPONENT/*.c is a cmocka program that links that component.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*/*.c)
foreach(source IN LISTS unit_tests)
  cmake_path(GET source STEM stem)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME component)
  add_executable(${component}_${stem} ${source})
  target_link_libraries(${component}_${stem} PRIVATE peak_${component} PkgConfig::cmocka)
  add_test(NAME unit/${component}/${stem} COMMAND ${component}_${stem})
endforeach()
