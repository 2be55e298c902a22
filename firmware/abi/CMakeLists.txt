dlavp_library(abi USES arch)
