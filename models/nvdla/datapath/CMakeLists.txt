dlavp_library(datapath USES arch PRIVATE_USES support PkgConfig::HIGHWAY)

# Highway includes this file once for each instruction set. SDP's inner loop chooses between steps, and virtual machines
# that guard against Spectre predict comparisons, but not a jump with several targets.
set_source_files_properties(simd/kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -fno-jump-tables)
