dlavp_library(run GLUE USES graph result report simulation PRIVATE_USES application import kernel lifelong reference driver quantise)
set_source_files_properties(layer_audit.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
