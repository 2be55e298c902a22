dlavp_library(interconnect USES bus)
