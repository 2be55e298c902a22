add_executable(dlavp_bench bench.cpp)
target_link_libraries(dlavp_bench PRIVATE dlavp_result dlavp_datapath dlavp_own_main dlavp_options)
target_compile_options(dlavp_bench PRIVATE -O0)
set_target_properties(dlavp_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
