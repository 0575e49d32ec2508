find_program(PEAK_RE2C re2c REQUIRED)
find_program(PEAK_LEMON lemon REQUIRED)
cmake_path(GET PEAK_LEMON PARENT_PATH lemon_folder)
find_file(PEAK_LEMON_TEMPLATE lempar.c REQUIRED HINTS ${lemon_folder}/../share/lemon)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
add_custom_command(
  OUTPUT lexer.c
  COMMAND ${PEAK_RE2C} -W -Werror --no-generation-date -o lexer.c ${here}/lexer.re
  DEPENDS lexer.re
  VERBATIM)
# Lemon fails on a conflict, and leaves a header that has not changed with its old date.
add_custom_command(
  OUTPUT parser.c parser.h
  COMMAND ${PEAK_LEMON} -q -T${PEAK_LEMON_TEMPLATE} -d${CMAKE_CURRENT_BINARY_DIR} ${here}/parser.y
  COMMAND ${CMAKE_COMMAND} -E touch parser.h
  DEPENDS parser.y
  VERBATIM)

set(generated lexer.c parser.c parser.h)
list(TRANSFORM generated PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
peak_component(grammar USES support GENERATED ${generated})
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/parser.c PROPERTIES COMPILE_OPTIONS
                            "-Wno-unused-parameter;-Wno-unused-variable;-Wno-type-limits")
