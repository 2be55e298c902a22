dlavp_library(report COLD USES result)
