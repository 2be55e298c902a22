dlavp_library(harness GLUE USES support Catch2::Catch2 PRIVATE_USES PkgConfig::SYSTEMC)
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(reference_data.cpp PROPERTIES COMPILE_DEFINITIONS DLAVP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_source_files_properties(program.cpp PROPERTIES COMPILE_DEFINITIONS DLAVP_PROGRAM="${PROJECT_BINARY_DIR}/bin/dlavp")
