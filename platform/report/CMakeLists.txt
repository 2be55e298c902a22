dlavp_library(report GLUE USES result)
dlavp_optimise_lightly(report)
