dlavp_library(loadable_host USES loadable support)
