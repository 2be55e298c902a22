# The firmware for the other ISAs and for Linux. It is not embedded, so that a build of dlavp alone stays quick: the
# program finds it in the SDK.

add_custom_target(firmware_variants ALL)

function(dlavp_variant isa)
    set(cross_machine ${cross_machine.${isa}})
    set(cross_variant ${isa}/)
    dlavp_firmware_library(${library_sources})
    dlavp_firmware(runner SOURCES ${runner_sources})
    dlavp_firmware(lifelong SOURCES ${lifelong_sources})
    add_dependencies(firmware_variants firmware_${isa}_runner firmware_${isa}_lifelong)
    install(DIRECTORY "${cross_folder}/${isa}" DESTINATION "${sdk}" COMPONENT sdk OPTIONAL)
endfunction()

dlavp_variant(rv32imafc)
dlavp_variant(rv64gc)

# These are processes, so the linker's own script lays them out. Their objects take the place of the library's.
function(dlavp_linux_programs)
    set(cross_machine ${cross_machine.rv64gc})
    set(cross_variant rv64gc/)
    set(cross_layout -s)
    dlavp_firmware(linux_init SOURCES ../linux/start.S ../linux/init.c ../linux/shell.c)
    dlavp_firmware(linux_runner FLAGS -DDLAVP_LINUX_PROCESS
        SOURCES ../linux/start.S ../linux/process.c ../runtime/scheduler.cpp ${runner_sources})
    add_dependencies(firmware_variants firmware_rv64gc_linux_init firmware_rv64gc_linux_runner)
endfunction()

dlavp_linux_programs()
