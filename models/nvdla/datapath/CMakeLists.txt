dlavp_library(datapath USES arch PRIVATE_USES support PkgConfig::HIGHWAY)

# Highway includes this file once for each instruction set.
set_source_files_properties(simd/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
