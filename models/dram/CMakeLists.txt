dlavp_library(dram USES bus)
