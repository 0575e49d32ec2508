# Tests are found by glob, and labelled by kind: unit, conformance, cases or python.

pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
find_program(PEAK_TEST_PYTHON python3 HINTS ${PROJECT_SOURCE_DIR}/.venv/bin REQUIRED
             DOC "A Python that has the packages of tests/requirements.txt")

# Tests run side by side, so idle threads must not spin. A sanitizer's report must not look like
# the status 1 that a test may expect.
set(environment PKC=${PROJECT_BINARY_DIR}/pkc PYTHONPATH=${PROJECT_SOURCE_DIR}/python
    PYTHONDONTWRITEBYTECODE=1 OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1
    ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1:quarantine_size_mb=32:malloc_context_size=2
    UBSAN_OPTIONS=exitcode=99:print_stacktrace=1)

function(peak_test label name)
  add_test(NAME ${label}/${name} COMMAND ${ARGN})
  set_tests_properties(${label}/${name} PROPERTIES LABELS ${label} TIMEOUT 900
                       ENVIRONMENT "${environment}")
endfunction()

# Each unit/COMPONENT/*.c is a cmocka program that links that component.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*/*.c)
foreach(source IN LISTS unit_tests)
  cmake_path(GET source STEM stem)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME component)
  add_executable(${component}_${stem} ${source})
  target_link_libraries(${component}_${stem} PRIVATE peak_${component} PkgConfig::cmocka)
  target_compile_definitions(${component}_${stem} PRIVATE PEAK_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
  peak_test(unit ${component}/${stem} ${component}_${stem})
endforeach()

foreach(label conformance cases)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/${label})
  file(GLOB_RECURSE cases CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.pk)
  foreach(case IN LISTS cases)
    cmake_path(REMOVE_EXTENSION case OUTPUT_VARIABLE name)
    peak_test(${label} ${name} ${PEAK_TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/run_cases.py
              --pkc ${PROJECT_BINARY_DIR}/pkc ${folder}/${case})
  endforeach()
endforeach()

file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
foreach(source IN LISTS python_tests)
  cmake_path(GET source STEM stem)
  string(REGEX REPLACE "^test_" "" name ${stem})
  peak_test(python ${name} ${PEAK_TEST_PYTHON} -m pytest -q -p no:cacheprovider ${source})
  set_tests_properties(python/${name} PROPERTIES COST 10) # the long ones start first
endforeach()
set_tests_properties(python/pallas_conformance PROPERTIES COST 100)

add_subdirectory(fuzz)
