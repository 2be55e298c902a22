dlavp_library(reference USES graph PRIVATE_USES PkgConfig::HIGHWAY)
# Highway includes this file once for each instruction set.
set_source_files_properties(product.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
