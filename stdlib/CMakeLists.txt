# Embeds each module of the standard library, and writes the table that embedded.h declares.
file(GLOB modules CONFIGURE_DEPENDS *.pk)
foreach(module IN LISTS modules)
  cmake_path(GET module STEM name)
  peak_embed(generated peak_module_${name} ${module})
  string(APPEND declarations "extern const unsigned char peak_module_${name}[];\n")
  string(APPEND rows "    {\"${name}\", (const char *)peak_module_${name}},\n")
endforeach()

set(table ${CMAKE_CURRENT_BINARY_DIR}/embedded.c)
file(CONFIGURE OUTPUT ${table} @ONLY CONTENT [[
#include "stdlib/embedded.h"
@declarations@
const EmbeddedModule embedded_modules[] = {
@rows@    {0}};
]])
peak_component(stdlib GENERATED ${table} ${generated})
