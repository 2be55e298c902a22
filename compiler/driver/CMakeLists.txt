dlavp_library(driver USES arch support)
