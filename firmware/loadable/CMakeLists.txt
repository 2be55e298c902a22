dlavp_library(loadable USES arch operators)
