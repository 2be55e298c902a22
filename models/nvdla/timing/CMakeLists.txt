dlavp_library(timing USES arch)
