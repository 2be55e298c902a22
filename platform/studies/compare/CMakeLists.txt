dlavp_library(compare COLD USES run)
