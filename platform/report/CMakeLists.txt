dlavp_library(report GLUE USES result)
