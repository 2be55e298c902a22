# Builds programs for the simulated host. CMake has one compiler for each language, so these are custom commands.

find_program(DLAVP_CROSS_COMPILER riscv64-unknown-elf-gcc REQUIRED)
find_program(DLAVP_CROSS_ARCHIVER riscv64-unknown-elf-ar REQUIRED)

set(cross_folder "${PROJECT_BINARY_DIR}/sdk")
set(cross_script "${PROJECT_SOURCE_DIR}/firmware/start/firmware.ld")
# With the older specification the CSR instructions belong to the base, which selects the right libgcc.
set(cross_machine.rv32imc -march=rv32im -misa-spec=2.2 -mabi=ilp32)
set(cross_machine.rv32imafc -march=rv32imafc -misa-spec=2.2 -mabi=ilp32f)
set(cross_machine.rv64gc -march=rv64imafdc -misa-spec=2.2 -mabi=lp64d -mcmodel=medany)
foreach(isa rv32imc rv32imafc rv64gc)
    list(JOIN cross_machine.${isa} " " cross_text.${isa})
endforeach()

# The functions below build for this machine, into this subfolder of the SDK, with this layout in memory.
set(cross_machine ${cross_machine.rv32imc})
set(cross_variant "")
set(cross_layout -T "${cross_script}")

set(cross_flags -O2 -ffreestanding -ffp-contract=off -ffunction-sections -fdata-sections
    -fno-tree-loop-distribute-patterns -Wall -Wextra $<$<BOOL:${DLAVP_WERROR}>:-Werror> -I "${cross_folder}/include")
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
        string(MAKE_C_IDENTIFIER "${cross_variant}${prefix}/${relative}" object)
        set(object "${CMAKE_CURRENT_BINARY_DIR}/${object}.o")
        add_custom_command(OUTPUT "${object}" DEPENDS "${source}" DEPFILE "${object}.d"
            COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} "${DLAVP_CROSS_COMPILER}" ${cross_machine} ${cross_flags}
                ${cross_flags${extension}} ${ARG_FLAGS} -MMD -MF "${object}.d" -MT "${object}" -c "${source}" -o "${object}"
            COMMENT "Cross-compiling ${relative}" COMMAND_EXPAND_LISTS VERBATIM)
        list(APPEND objects "${object}")
    endforeach()
    set(${result} ${objects} PARENT_SCOPE)
endfunction()

# dlavp_firmware_library(file...) makes libdlavp-firmware.a.
function(dlavp_firmware_library)
    dlavp_cross_compile(objects library SOURCES ${ARGN})
    set(library "${cross_folder}/${cross_variant}libdlavp-firmware.a")
    file(MAKE_DIRECTORY "${cross_folder}/${cross_variant}")
    add_custom_command(OUTPUT "${library}" DEPENDS ${objects}
        COMMAND "${CMAKE_COMMAND}" -E rm -f "${library}"
        COMMAND "${DLAVP_CROSS_ARCHIVER}" crsD "${library}" ${objects} VERBATIM)
    string(MAKE_C_IDENTIFIER "firmware_${cross_variant}" prefix)
    add_custom_target(${prefix}library DEPENDS "${library}")
endfunction()

# dlavp_firmware(NAME SOURCES file... [FLAGS flag...]) makes the target firmware_NAME and sdk/NAME.elf.
function(dlavp_firmware name)
    dlavp_cross_compile(objects ${name} ${ARGN})
    set(library "${cross_folder}/${cross_variant}libdlavp-firmware.a")
    set(image "${cross_folder}/${cross_variant}${name}.elf")
    string(MAKE_C_IDENTIFIER "firmware_${cross_variant}" prefix)
    add_custom_command(OUTPUT "${image}" DEPENDS ${objects} ${prefix}library "${library}" "${cross_script}"
        COMMAND "${DLAVP_CROSS_COMPILER}" ${cross_machine} -nostdlib ${cross_layout} -Wl,--gc-sections ${objects}
            -Wl,--start-group "${library}" -lgcc -Wl,--end-group -o "${image}"
        COMMENT "Linking ${cross_variant}${name}.elf" VERBATIM)
    add_custom_target(${prefix}${name} ALL DEPENDS "${image}")
endfunction()
