dlavp_library(egraph)
