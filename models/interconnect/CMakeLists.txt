dlavp_library(interconnect USES bus PRIVATE_USES abi)
