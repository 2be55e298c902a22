dlavp_library(arch)
