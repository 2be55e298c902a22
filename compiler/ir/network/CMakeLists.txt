dlavp_library(network USES arch graph PRIVATE_USES reference)
