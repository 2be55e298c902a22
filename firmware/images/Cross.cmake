# Builds programs for the simulated host. CMake has one compiler for each language, so these are custom commands.

find_program(DLAVP_CROSS_COMPILER riscv64-unknown-elf-gcc REQUIRED)
find_program(DLAVP_CROSS_ARCHIVER riscv64-unknown-elf-ar REQUIRED)

set(cross_folder "${PROJECT_BINARY_DIR}/sdk")
set(cross_library "${cross_folder}/libdlavp-firmware.a")
set(cross_script "${PROJECT_SOURCE_DIR}/firmware/start/firmware.ld")
# With the older specification the CSR instructions belong to the base, which selects the right libgcc.
set(cross_machine -march=rv32im -misa-spec=2.2 -mabi=ilp32)
set(cross_flags ${cross_machine} -O2 -ffreestanding -ffp-contract=off -ffunction-sections -fdata-sections
    -fno-tree-loop-distribute-patterns -Wall -Wextra $<$<BOOL:${DLAVP_WERROR}>:-Werror> -I "${cross_folder}/include")
list(JOIN cross_machine " " cross_machine_text)
set(cross_flags.c -std=c11)
set(cross_flags.cpp -std=c++20 -fno-exceptions -fno-rtti -fno-threadsafe-statics)

file(MAKE_DIRECTORY "${cross_folder}/include/dlavp/models/nvdla")
foreach(folder firmware models/nvdla/arch)
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${cross_folder}/include/dlavp/${folder}" SYMBOLIC)
endforeach()

# dlavp_cross_compile(RESULT PREFIX SOURCES file... [FLAGS flag...]) sets RESULT to the objects.
function(dlavp_cross_compile result prefix)
    cmake_parse_arguments(ARG "" "" "SOURCES;FLAGS" ${ARGN})
    set(objects)
    foreach(source IN LISTS ARG_SOURCES)
        cmake_path(ABSOLUTE_PATH source NORMALIZE)
        cmake_path(GET source EXTENSION extension)
        file(RELATIVE_PATH relative "${PROJECT_SOURCE_DIR}" "${source}")
        string(MAKE_C_IDENTIFIER "${prefix}/${relative}" object)
        set(object "${CMAKE_CURRENT_BINARY_DIR}/${object}.o")
        add_custom_command(OUTPUT "${object}" DEPENDS "${source}" DEPFILE "${object}.d"
            COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} "${DLAVP_CROSS_COMPILER}" ${cross_flags} ${cross_flags${extension}}
                ${ARG_FLAGS} -MMD -MF "${object}.d" -MT "${object}" -c "${source}" -o "${object}"
            COMMENT "Cross-compiling ${relative}" COMMAND_EXPAND_LISTS VERBATIM)
        list(APPEND objects "${object}")
    endforeach()
    set(${result} ${objects} PARENT_SCOPE)
endfunction()

# dlavp_firmware(NAME SOURCES file... [FLAGS flag...]) makes the target firmware_NAME and sdk/NAME.elf.
function(dlavp_firmware name)
    dlavp_cross_compile(objects ${name} ${ARGN})
    add_custom_command(OUTPUT "${cross_folder}/${name}.elf"
        DEPENDS ${objects} firmware_library "${cross_library}" "${cross_script}"
        COMMAND "${DLAVP_CROSS_COMPILER}" ${cross_machine} -nostdlib -T "${cross_script}" -Wl,--gc-sections ${objects}
            -Wl,--start-group "${cross_library}" -lgcc -Wl,--end-group -o "${cross_folder}/${name}.elf"
        COMMENT "Linking ${name}.elf" VERBATIM)
    add_custom_target(firmware_${name} ALL DEPENDS "${cross_folder}/${name}.elf")
endfunction()
