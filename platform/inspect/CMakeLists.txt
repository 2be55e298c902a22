dlavp_library(inspect GLUE USES loadable_host support PRIVATE_USES timing)
