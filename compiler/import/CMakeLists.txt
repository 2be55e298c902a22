dlavp_library(import USES graph)
