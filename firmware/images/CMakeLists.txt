include(Cross.cmake)

set(patterns start/*.S start/*.c driver/*.c driver/*.cpp runtime/*.cpp loadable/*.cpp operators/*.cpp)
list(TRANSFORM patterns PREPEND "${PROJECT_SOURCE_DIR}/firmware/")
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
dlavp_cross_compile(objects library SOURCES ${sources})
add_custom_command(OUTPUT "${cross_library}" DEPENDS ${objects}
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${cross_library}"
    COMMAND "${DLAVP_CROSS_ARCHIVER}" crsD "${cross_library}" ${objects} VERBATIM)
add_custom_target(firmware_library DEPENDS "${cross_library}")

dlavp_firmware(runner SOURCES ../apps/runner/main.cpp)

dlavp_library(firmware_images)
add_dependencies(dlavp_firmware_images firmware_runner)
target_compile_options(dlavp_firmware_images PRIVATE "-DDLAVP_IMAGE_FOLDER=\"${cross_folder}\"")
set_target_properties(dlavp_firmware_images PROPERTIES UNITY_BUILD OFF CXX_COMPILER_LAUNCHER "")
set_source_files_properties(images.cpp PROPERTIES OBJECT_DEPENDS "${cross_folder}/runner.elf")
