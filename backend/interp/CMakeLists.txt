pkg_check_modules(ffi REQUIRED IMPORTED_TARGET libffi)
peak_component(interp USES target LIBRARIES PkgConfig::ffi Threads::Threads ${CMAKE_DL_LIBS})
# Extern kernels take the pk_context of the public header.
target_include_directories(peak_interp PRIVATE ${PROJECT_SOURCE_DIR}/stdlib/runtime)
