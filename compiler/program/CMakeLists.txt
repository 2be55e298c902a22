dlavp_library(program USES arch graph support)
