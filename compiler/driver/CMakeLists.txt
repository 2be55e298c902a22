dlavp_library(driver USES arch support PRIVATE_USES match quantise search check emit)
