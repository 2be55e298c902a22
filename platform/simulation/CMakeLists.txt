dlavp_library(simulation USES loadable_host system timing support)
