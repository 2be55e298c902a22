dlavp_library(result COLD USES soc loadable_host json)
