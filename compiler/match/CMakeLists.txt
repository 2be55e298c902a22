dlavp_library(match USES network)
