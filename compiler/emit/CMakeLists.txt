dlavp_library(emit USES schedule loadable_host)
