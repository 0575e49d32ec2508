# The libraries that several components share. LLVM is found where it is used, in backend/host/llvm.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(isl REQUIRED IMPORTED_TARGET isl)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
