dlavp_library(cli COLD USES inspect replay validate studies PRIVATE_USES CLI11::CLI11 SOURCES command_line.cpp completion.cpp)

add_executable(dlavp main.cpp)
target_link_libraries(dlavp PRIVATE dlavp_cli dlavp_own_main dlavp_options)
# Every shared library costs time at each start.
target_link_options(dlavp PRIVATE LINKER:--as-needed)
set_target_properties(dlavp PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# A SystemC of the user's own lies where the loader does not look.
set_target_properties(dlavp PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS dlavp)
install(FILES completion.bash DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME dlavp)
