if(NOT DLAVP_PROGRAM)
    return()
endif()

find_package(verilator QUIET)
if(NOT verilator_FOUND OR DLAVP_SANITIZE)
    add_custom_target(pool_engine COMMAND "${CMAKE_COMMAND}" -E echo "This build has no Verilator, so no pool_engine.so")
    return()
endif()

include(../adapter/DlavpRtl.cmake)
dlavp_rtl_plugin(pool_engine TOP pool_engine ENGINES pdp WAVEFORMS
    SOURCES pool_pkg.sv pool_registers.sv pool_walker.sv pool_lane.sv pool_engine.sv)
set_target_properties(pool_engine PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/rtl")
