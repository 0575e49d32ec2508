# Each folder of the compiler is a component: a static library that names the others it may use.

add_library(peak_options INTERFACE)
target_include_directories(peak_options INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
target_compile_definitions(peak_options INTERFACE _GNU_SOURCE)
# Folding and the interpreter define what each operation rounds to, so C must not fuse them.
target_compile_options(peak_options INTERFACE -Wall -Wextra -ffp-contract=off
                       $<$<BOOL:${PEAK_WERROR}>:-Werror>)
if(PEAK_SANITIZE)
  target_compile_options(peak_options INTERFACE -fsanitize=${PEAK_SANITIZE}
                         -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(peak_options INTERFACE -fsanitize=${PEAK_SANITIZE})
endif()

# peak_component(NAME [FOLDER dir] [SUBFOLDERS dirs...] [USES components...] [LIBRARIES libs...]
#                [GENERATED files...])
#
# Makes the library peak_NAME of the C files in FOLDER (default: the current one) and SUBFOLDERS. The
# build fails if one of them includes a header of a component that is not reached through USES.
function(peak_component name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FOLDER" "SUBFOLDERS;USES;LIBRARIES;GENERATED")
  get_filename_component(top "${CMAKE_CURRENT_SOURCE_DIR}/${arg_FOLDER}" ABSOLUTE)
  file(RELATIVE_PATH own_folder ${PROJECT_SOURCE_DIR} ${top})
  list(TRANSFORM arg_SUBFOLDERS PREPEND ${own_folder}/)
  foreach(folder ${own_folder} ${arg_SUBFOLDERS})
    file(GLOB found CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.[ch])
    list(APPEND sources ${found})
    # The definitions are only a carrier: CMake passes them along USES, which gives the closure.
    string(MAKE_C_IDENTIFIER ${folder} mark)
    list(APPEND marks PEAK_USES_${mark})
  endforeach()
  list(TRANSFORM arg_USES PREPEND peak_)
  set(checked ${CMAKE_CURRENT_BINARY_DIR}/${name}.includes-checked)
  add_library(peak_${name} STATIC ${sources} ${arg_GENERATED} ${checked})
  set_target_properties(peak_${name} PROPERTIES LINKER_LANGUAGE C)
  target_link_libraries(peak_${name} PUBLIC peak_options ${arg_USES} ${arg_LIBRARIES})
  target_compile_definitions(peak_${name} PUBLIC ${marks})
  add_custom_command(
    OUTPUT ${checked}
    COMMAND ${CMAKE_COMMAND} "-DFILES=${sources}" -DSTAMP=${checked}
            "-DALLOWED=$<TARGET_PROPERTY:peak_${name},COMPILE_DEFINITIONS>"
            -P ${PROJECT_SOURCE_DIR}/cmake/CheckIncludes.cmake
    DEPENDS ${sources}
    COMMENT "Checking the includes of ${own_folder}"
    VERBATIM)
endfunction()

# peak_embed(LIST SYMBOL FILE) appends to LIST a generated C file that holds FILE; see Embed.cmake.
function(peak_embed list symbol file)
  get_filename_component(input ${file} ABSOLUTE)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${input} -DOUTPUT=${output} -DSYMBOL=${symbol}
            -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${input} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    VERBATIM)
  set(${list} ${${list}} ${output} PARENT_SCOPE)
endfunction()
