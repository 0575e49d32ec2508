# Fails if one of FILES includes a header from a folder that ALLOWED does not name.
cmake_minimum_required(VERSION 3.25)

foreach(file IN LISTS FILES)
  file(STRINGS ${file} lines REGEX "^#include \"[^\"]+/")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^#include \"([^\"]+)/[^/\"]+\".*" "\\1" folder "${line}")
    string(MAKE_C_IDENTIFIER "${folder}" mark)
    if(NOT PEAK_USES_${mark} IN_LIST ALLOWED)
      message(FATAL_ERROR "${file} includes from ${folder}/, which its component does not use")
    endif()
  endforeach()
endforeach()
file(TOUCH ${STAMP})
