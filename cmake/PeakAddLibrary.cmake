# peak_add_library(NAME [STATIC | SHARED] SOURCES file.pk...
#                  [DEFINES NAME=VALUE...] [AT NAME=N...] [ENTRIES names...] [KEEP outputs...]
#                  [IMPORT_DIRECTORIES dirs...] [TUNING choices.json] [COST_REPORT file]
#                  [CPU name] [TRIPLE triple] [PREFIX text] [OPTIONS pkc-options...])
#
# Makes an ordinary library of the kernels in SOURCES. Its users can include a header named after
# each source. With several sources, each has its own cost report, with the source's stem before the
# suffix, and takes those of DEFINES, AT and KEEP that it has a use for.

include_guard(GLOBAL)
cmake_policy(VERSION 3.21...3.25)

# Sets `options` in the caller to the pkc options that its arguments, in arg_*, stand for.
function(_peak_options)
  set(options ${arg_OPTIONS})
  set(keywords DEFINES AT ENTRIES KEEP CPU TRIPLE PREFIX TUNING IMPORT_DIRECTORIES)
  set(flags -D --at -k --keep --cpu --triple --prefix --tuning -I)
  foreach(keyword flag IN ZIP_LISTS keywords flags)
    foreach(value IN LISTS arg_${keyword})
      if(keyword MATCHES "^(TUNING|IMPORT_DIRECTORIES)$")
        cmake_path(ABSOLUTE_PATH value)
      endif()
      list(APPEND options ${flag} "${value}")
    endforeach()
  endforeach()
  set(options "${options}" PARENT_SCOPE)
endfunction()

# Adds the rule that builds one source, and its products to the library.
function(_peak_add_source name source stem folder report options)
  set(object "${folder}/${stem}.o")
  set(file "")
  if(NOT source MATCHES "^std:")
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    set(file "${source}")
  endif()
  if(report)
    cmake_path(GET report PARENT_PATH report_folder)
    file(MAKE_DIRECTORY "${report_folder}")
    list(APPEND options --cost-report "${report}")
  endif()
  add_custom_command(
    OUTPUT "${object}" "${folder}/${stem}.h" ${report}
    COMMAND Peak::pkc build "${source}" -o "${object}" --depfile "${folder}/${stem}.d" ${options}
    DEPENDS ${file} Peak::pkc
    DEPFILE "${folder}/${stem}.d"
    COMMENT "Building Peak source ${stem}"
    VERBATIM)
  target_sources(${name} PRIVATE "${object}" "${folder}/${stem}.h")
endfunction()

function(peak_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STATIC;SHARED" "COST_REPORT;CPU;PREFIX;TRIPLE;TUNING"
                        "SOURCES;DEFINES;AT;ENTRIES;KEEP;IMPORT_DIRECTORIES;OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_SOURCES)
    message(FATAL_ERROR "peak_add_library(${name} ${arg_UNPARSED_ARGUMENTS}): "
                        "expected SOURCES and then .pk files")
  endif()
  if(arg_SHARED)
    add_library(${name} SHARED)
  else()
    add_library(${name} STATIC)
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.peak")
  file(MAKE_DIRECTORY "${folder}")
  _peak_options()
  list(LENGTH arg_SOURCES count)
  if(count GREATER 1)
    list(APPEND options --skip-unknown)
  endif()

  foreach(source IN LISTS arg_SOURCES)
    set(report "${arg_COST_REPORT}")
    cmake_path(GET source STEM LAST_ONLY stem)
    string(REGEX REPLACE "^std:" "" stem "${stem}")
    if(report)
      cmake_path(ABSOLUTE_PATH report BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    endif()
    if(report AND count GREATER 1)
      cmake_path(GET report EXTENSION LAST_ONLY suffix)
      cmake_path(REPLACE_EXTENSION report LAST_ONLY "${stem}${suffix}")
    endif()
    _peak_add_source(${name} "${source}" "${stem}" "${folder}" "${report}" "${options}")
  endforeach()

  if(CMAKE_C_COMPILER_LOADED)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  else()
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  target_link_libraries(${name} PUBLIC -fopenmp m)
endfunction()
