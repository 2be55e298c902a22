dlavp_library(run COLD USES graph result report workloads PRIVATE_USES application import kernel lifelong reference driver quantise)
set_source_files_properties(layer_audit.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
