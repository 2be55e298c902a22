dlavp_library(kernel GLUE USES graph)
