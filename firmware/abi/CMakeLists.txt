dlavp_library(abi)
