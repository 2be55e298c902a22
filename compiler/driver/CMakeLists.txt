dlavp_library(driver USES arch support PRIVATE_USES match modes quantise search check emit)
