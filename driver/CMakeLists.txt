add_subdirectory(reports)
peak_component(cli FOLDER cli USES ir)
peak_component(data FOLDER data USES ir)
peak_component(session FOLDER session USES cli data frontend safety passes host interp tpu)
peak_component(tuning FOLDER tuning USES session)
peak_component(commands FOLDER commands USES tuning reports verify description pallas)
target_compile_definitions(peak_commands PRIVATE PEAK_VERSION="${PROJECT_VERSION}")

add_executable(pkc main.c)
target_link_libraries(pkc PRIVATE peak_commands Threads::Threads)
# --mpi loads libpeak_mpi by name. The older kind of search path also serves a sanitizer's dlopen.
set_target_properties(pkc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      BUILD_RPATH $ORIGIN)
target_link_options(pkc PRIVATE LINKER:--disable-new-dtags)
