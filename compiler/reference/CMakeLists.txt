dlavp_library(reference USES graph PRIVATE_USES PkgConfig::HIGHWAY)
