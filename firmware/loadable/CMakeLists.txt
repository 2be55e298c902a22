dlavp_library(loadable USES abi arch operators)
