dlavp_library(inspect COLD USES loadable_host support PRIVATE_USES timing json)
