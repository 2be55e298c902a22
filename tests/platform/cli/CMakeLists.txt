dlavp_test(cli USES studies platform example_programs)
add_dependencies(test_cli dlavp firmware_variants)

# The example engine, and a copy of it that compares signed elements as unsigned ones.
find_package(verilator QUIET)
if(verilator_FOUND AND NOT DLAVP_SANITIZE)
    set(engine "${PROJECT_SOURCE_DIR}/models/nvdla/rtl/pool_engine")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${engine}/pool_lane.sv")
    file(READ "${engine}/pool_lane.sv" lane)
    string(REPLACE "element > extreme" "unsigned'(element) > unsigned'(extreme)" lane "${lane}")
    file(CONFIGURE OUTPUT faulty_lane.sv CONTENT "${lane}" @ONLY)
    dlavp_rtl_plugin(faulty_engine TOP pool_engine ENGINES pdp SOURCES "${engine}/pool_pkg.sv"
        "${engine}/pool_registers.sv" "${engine}/pool_walker.sv" "${CMAKE_CURRENT_BINARY_DIR}/faulty_lane.sv"
        "${engine}/pool_engine.sv")

    add_library(whole_engine MODULE plugins/whole_engine.cpp)
    target_include_directories(whole_engine PRIVATE "$<TARGET_PROPERTY:dlavp_rtl,INTERFACE_INCLUDE_DIRECTORIES>")
    target_compile_definitions(whole_engine PRIVATE POOL_ENGINE="$<TARGET_FILE:pool_engine>")
    target_link_libraries(whole_engine PRIVATE ${CMAKE_DL_LIBS})

    add_dependencies(test_cli pool_engine faulty_engine whole_engine)
    target_compile_definitions(test_cli PRIVATE
        POOL_ENGINE="$<TARGET_FILE:pool_engine>" FAULTY_ENGINE="$<TARGET_FILE:faulty_engine>"
        WHOLE_ENGINE="$<TARGET_FILE:whole_engine>")
endif()
