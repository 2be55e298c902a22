cmake_minimum_required(VERSION 3.25)
project(own_device LANGUAGES CXX)

find_package(dlavp REQUIRED)

add_library(dma_engine MODULE dma_engine.cpp)
target_link_libraries(dma_engine PRIVATE dlavp::devices)

find_program(DLAVP_CC dlavp-cc PATH_SUFFIXES share/dlavp/sdk REQUIRED)
add_custom_command(OUTPUT copy.elf DEPENDS copy.c dma_registers.h
    COMMAND "${DLAVP_CC}" "${PROJECT_SOURCE_DIR}/copy.c" -o copy.elf VERBATIM)
add_custom_target(firmware ALL DEPENDS copy.elf)

# Paths in a scenario are relative to it, so it goes beside the library and the firmware.
configure_file(copy.yaml . COPYONLY)
