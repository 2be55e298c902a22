dlavp_library(cost USES program timing)
