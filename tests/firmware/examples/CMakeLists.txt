dlavp_library(example_programs COLD USES loadable_host)
