dlavp_library(kernel COLD USES graph)
