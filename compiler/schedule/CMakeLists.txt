dlavp_library(schedule USES program timing loadable_host)
