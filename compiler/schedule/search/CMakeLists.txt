dlavp_library(search USES schedule)
