dlavp_library(bus USES support dlavp::systemc)
