dlavp_library(schedule USES cost loadable_host)
