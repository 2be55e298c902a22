dlavp_library(inspect GLUE USES loadable_host support)
