dlavp_library(compare GLUE USES graph run PRIVATE_USES driver quantise reference)
set_source_files_properties(layer_audit.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
