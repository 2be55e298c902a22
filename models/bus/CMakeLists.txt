dlavp_library(bus USES support PkgConfig::SYSTEMC)
