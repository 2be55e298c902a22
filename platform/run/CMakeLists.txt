dlavp_library(run COLD USES workloads SOURCES expectations.cpp run.cpp)

# Other projects link this. It tells the library where the program is that serves as its worker.
add_library(dlavp_platform INTERFACE)
target_link_libraries(dlavp_platform INTERFACE dlavp_run)
set(source_folder "${CMAKE_INSTALL_DATADIR}/dlavp/source")
install(FILES worker_program.cpp DESTINATION "${source_folder}" COMPONENT development)
target_sources(dlavp_platform INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/worker_program.cpp>"
    "$<INSTALL_INTERFACE:${source_folder}/worker_program.cpp>")
target_compile_definitions(dlavp_platform INTERFACE
    "$<BUILD_INTERFACE:DLAVP_WORKER=\"${PROJECT_BINARY_DIR}/bin/dlavp\">"
    "$<INSTALL_INTERFACE:DLAVP_WORKER=\"$<INSTALL_PREFIX>/${CMAKE_INSTALL_BINDIR}/dlavp\">")
