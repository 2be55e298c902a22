dlavp_library(quantise USES network program)
