# What find_package(Peak) reads. It gives peak_add_library and these targets:
#   Peak::pkc      the compiler
#   Peak::headers  peak.h, for extern kernels
#   Peak::mesh     libpeak_mesh: devices on threads
#   Peak::mpi      libpeak_mpi: devices on MPI ranks, if Peak was built with MPI; link MPI as well
include("${CMAKE_CURRENT_LIST_DIR}/PeakTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PeakAddLibrary.cmake")
