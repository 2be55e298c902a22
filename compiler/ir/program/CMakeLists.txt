dlavp_library(program USES arch network support)
