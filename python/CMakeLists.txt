# scikit-build-core starts here, and puts the dlavp program into the wheel.
cmake_minimum_required(VERSION 3.25)
project(dlavp_wheel LANGUAGES NONE)

set(DLAVP_BUILT_PROGRAM "" CACHE FILEPATH "A dlavp program to pack, in place of building one")
set(DLAVP_NOTICES "" CACHE PATH "A folder with the licences of the libraries that the wheel will carry")

if(NOT DLAVP_BUILT_PROGRAM)
    include(ExternalProject)
    ExternalProject_Add(program SOURCE_DIR "${PROJECT_SOURCE_DIR}/.." BINARY_DIR program
        CMAKE_ARGS -DCMAKE_UNITY_BUILD=ON "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}"
        BUILD_COMMAND "${CMAKE_COMMAND}" --build . --target dlavp BUILD_ALWAYS ON USES_TERMINAL_BUILD ON
        INSTALL_COMMAND "")
    set(DLAVP_BUILT_PROGRAM "${PROJECT_BINARY_DIR}/program/bin/dlavp")
endif()
install(PROGRAMS "${DLAVP_BUILT_PROGRAM}" DESTINATION dlavp_program RENAME dlavp)
if(DLAVP_NOTICES)
    install(DIRECTORY "${DLAVP_NOTICES}/" DESTINATION dlavp_program/notices)
endif()
