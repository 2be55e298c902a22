add_executable(dlavp_bench bench.cpp program.cpp)
target_link_libraries(dlavp_bench PRIVATE dlavp_result dlavp_data dlavp_processes dlavp_datapath dlavp_own_main dlavp_options)
target_compile_definitions(dlavp_bench PRIVATE DLAVP_HOST_WORK="${CMAKE_CURRENT_SOURCE_DIR}/host_work.c"
    DLAVP_SMALL_NETWORK="${PROJECT_SOURCE_DIR}/networks/fashion.onnx")
set_target_properties(dlavp_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
