include(Cross.cmake)

set(patterns start/*.S start/*.c driver/*.cpp runtime/*.cpp loadable/*.cpp operators/*.cpp)
list(TRANSFORM patterns PREPEND "${PROJECT_SOURCE_DIR}/firmware/")
file(GLOB library_sources CONFIGURE_DEPENDS ${patterns})
set(runner_sources ../apps/runner/main.cpp)
set(lifelong_sources main.cpp learner.cpp forward.cpp accelerator_pass.cpp host_pass.cpp)
list(TRANSFORM lifelong_sources PREPEND ../apps/lifelong/)

dlavp_firmware_library(${library_sources})
dlavp_firmware(runner SOURCES ${runner_sources})
dlavp_firmware(lifelong SOURCES ${lifelong_sources})
dlavp_firmware(one_layer SOURCES ../apps/one_layer/one_layer.c)

# build/sdk and the installed SDK have the same shape.
configure_file(dlavp-cc.in "${cross_folder}/dlavp-cc" @ONLY)
configure_file("${cross_script}" "${cross_folder}" COPYONLY)
configure_file(../libc/picolibc.c "${cross_folder}" COPYONLY)
set(sdk "${CMAKE_INSTALL_DATADIR}/dlavp/sdk")
install(PROGRAMS "${cross_folder}/dlavp-cc" DESTINATION "${sdk}" COMPONENT sdk)
install(FILES "${cross_folder}/libdlavp-firmware.a" "${cross_script}" ../libc/picolibc.c
    DESTINATION "${sdk}" COMPONENT sdk)
install(DIRECTORY ../apps/one_layer/ DESTINATION "${sdk}/example" COMPONENT sdk)
install(DIRECTORY ../apps/interrupts/ DESTINATION "${sdk}/example" COMPONENT sdk)
foreach(folder firmware/abi firmware/start firmware/driver firmware/runtime firmware/loadable firmware/operators
        models/nvdla/arch)
    install(DIRECTORY "${PROJECT_SOURCE_DIR}/${folder}/" DESTINATION "${sdk}/include/dlavp/${folder}" COMPONENT sdk
        FILES_MATCHING PATTERN *.h PATTERN *.def PATTERN host EXCLUDE)
endforeach()

include(Variants.cmake)

dlavp_library(firmware_images)
add_dependencies(dlavp_firmware_images firmware_runner firmware_lifelong)
target_compile_options(dlavp_firmware_images PRIVATE "-DDLAVP_IMAGE_FOLDER=\"${cross_folder}\"")
set_target_properties(dlavp_firmware_images PROPERTIES UNITY_BUILD OFF CXX_COMPILER_LAUNCHER "")
set_source_files_properties(images.cpp PROPERTIES OBJECT_DEPENDS "${cross_folder}/runner.elf;${cross_folder}/lifelong.elf")
