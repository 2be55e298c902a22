# scikit-build-core starts here, and puts the dlavp program into the wheel.
cmake_minimum_required(VERSION 3.25)
project(dlavp_wheel LANGUAGES NONE)

set(DLAVP_BUILT_TREE "" CACHE PATH "A finished build to pack, in place of making one")
set(DLAVP_NOTICES "" CACHE PATH "A folder with the licences of the libraries that the wheel will carry")

if(NOT DLAVP_BUILT_TREE)
    include(ExternalProject)
    ExternalProject_Add(program SOURCE_DIR "${PROJECT_SOURCE_DIR}/.." BINARY_DIR program
        CMAKE_ARGS -DCMAKE_UNITY_BUILD=ON "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}"
        BUILD_COMMAND "${CMAKE_COMMAND}" --build . --target dlavp firmware_variants
        BUILD_ALWAYS ON USES_TERMINAL_BUILD ON INSTALL_COMMAND "")
    set(DLAVP_BUILT_TREE "${PROJECT_BINARY_DIR}/program")
endif()
install(PROGRAMS "${DLAVP_BUILT_TREE}/bin/dlavp" DESTINATION dlavp_program/bin)
# The program looks there for its firmware for the other ISAs and for Linux.
install(DIRECTORY "${DLAVP_BUILT_TREE}/sdk/rv32imafc" "${DLAVP_BUILT_TREE}/sdk/rv64gc" DESTINATION dlavp_program/sdk
    FILES_MATCHING PATTERN *.elf)
if(DLAVP_NOTICES)
    install(DIRECTORY "${DLAVP_NOTICES}/" DESTINATION dlavp_program/notices)
endif()
