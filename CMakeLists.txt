cmake_minimum_required(VERSION 3.25)
project(dlavp VERSION 0.1.0 DESCRIPTION "A virtual platform for the NVDLA accelerator" LANGUAGES CXX)

option(DLAVP_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(DLAVP_WERROR "Treat warnings as errors" OFF)
option(DLAVP_SANITIZE "Build with ASan and UBSan, and link the fuzz targets (needs clang)" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Assertions guard against our own bugs and stay on: a wrong cycle count is worse than a stop.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

dlavp_add_folders(support models firmware compiler platform)
# Of a template's copies the linker keeps the first, so the optimised objects come before the GLUE's.
get_property(optimised GLOBAL PROPERTY DLAVP_OPTIMISED_OBJECTS)
target_sources(dlavp PRIVATE ${optimised})
include(cmake/Package.cmake)
if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Debian.cmake)
endif()
if(DLAVP_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
