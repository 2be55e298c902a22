dlavp_library(check USES schedule)
