# The runtime is built three ways: as bitcode, which pkc links into each product; as a component,
# for the parts that pkc runs itself; and, in part, into the libraries that make devices.

find_program(PEAK_CLANG clang-19 HINTS /usr/lib/llvm-19/bin REQUIRED)
find_program(PEAK_LLVM_LINK llvm-link-19 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
file(GLOB headers CONFIGURE_DEPENDS *.h)
foreach(architecture x86_64 aarch64)
  set(parts)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM stem)
    set(part ${CMAKE_CURRENT_BINARY_DIR}/${stem}.${architecture}.bc)
    # Every product compiles this again, so it is kept small.
    add_custom_command(
      OUTPUT ${part}
      COMMAND ${PEAK_CLANG} --target=${architecture}-linux-gnu -std=c11 -ffreestanding -nostdlibinc
              -fbuiltin -Os -fPIC -fno-ident -Wall -Wextra $<$<BOOL:${PEAK_WERROR}>:-Werror>
              $<$<STREQUAL:${architecture},aarch64>:-mno-outline-atomics>
              -emit-llvm -c ${stem}.c -o ${part}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
      DEPENDS ${source} ${headers}
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND parts ${part})
  endforeach()
  set(bitcode ${CMAKE_CURRENT_BINARY_DIR}/runtime.${architecture}.bc)
  add_custom_command(OUTPUT ${bitcode} COMMAND ${PEAK_LLVM_LINK} ${parts} -o ${bitcode}
                     DEPENDS ${parts} VERBATIM)
  peak_embed(embedded peak_runtime_${architecture} ${bitcode})
endforeach()
peak_embed(embedded peak_header peak.h)

peak_component(runtime GENERATED ${embedded} LIBRARIES gomp Threads::Threads)
target_sources(peak_runtime PRIVATE devices/threads.c devices/free.c)

# peak_device_library(NAME SOURCES...): exports only what exports.map names.
function(peak_device_library name)
  add_library(${name} SHARED ${ARGN} devices/free.c copy.c)
  target_link_libraries(${name} PRIVATE peak_options Threads::Threads)
  target_link_options(${name} PRIVATE
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/devices/exports.map)
  set_target_properties(${name} PROPERTIES SOVERSION 0
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

peak_device_library(peak_mesh devices/threads.c hub.c)

option(PEAK_MPI "Build libpeak_mpi if MPI is installed" ON)
if(PEAK_MPI)
  find_package(MPI COMPONENTS C GLOBAL)
endif()
if(MPI_C_FOUND)
  peak_device_library(peak_mpi devices/mpi.c devices/mpi_parcels.c devices/ranks.c)
  target_link_libraries(peak_mpi PRIVATE MPI::MPI_C)
endif()
