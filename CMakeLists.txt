cmake_minimum_required(VERSION 3.25)
project(Peak VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A language and compiler for tiled compute kernels")

option(PEAK_BUILD_TESTS "Build Peak's tests" ${PROJECT_IS_TOP_LEVEL})
option(PEAK_INSTALL "Add Peak's install rules" ${PROJECT_IS_TOP_LEVEL})
option(PEAK_SHARED_LLVM "Link LLVM as a shared library: links faster, starts slower" OFF)
option(PEAK_WERROR "Treat compiler warnings as errors" OFF)
set(PEAK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/Components.cmake)
include(cmake/Dependencies.cmake)

foreach(folder ir grammar frontend stdlib stdlib/runtime backend/host backend/target
               backend/interp backend/tpu backend/description backend/pallas backend/verify driver)
  add_subdirectory(${folder})
endforeach()

include(cmake/Package.cmake)

if(PEAK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
