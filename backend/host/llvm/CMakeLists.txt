# Debian keeps each LLVM in a folder of its own, and the one on the path may be older.
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

if(PEAK_SHARED_LLVM)
  set(llvm_libraries LLVM)
else()
  llvm_map_components_to_libnames(llvm_libraries X86CodeGen X86AsmParser AArch64CodeGen
                                  AArch64AsmParser BitReader Linker OrcJIT Passes)
endif()

peak_component(llvm USES math LIBRARIES ${llvm_libraries} Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(peak_llvm SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
