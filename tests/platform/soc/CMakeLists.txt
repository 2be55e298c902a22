dlavp_test(soc USES soc)

add_library(example_dma_engine MODULE "${PROJECT_SOURCE_DIR}/examples/own_device/dma_engine.cpp")
target_link_libraries(example_dma_engine PRIVATE dlavp_devices dlavp_options)
target_compile_options(example_dma_engine PRIVATE $<$<CONFIG:Release>:${DLAVP_COLD_FLAGS}>)
target_compile_definitions(test_soc PRIVATE "DLAVP_DMA_ENGINE=\"$<TARGET_FILE:example_dma_engine>\"")
add_dependencies(test_soc example_dma_engine)
