dlavp_library(driver USES arch schedule support PRIVATE_USES match modes quantise search check emit)
