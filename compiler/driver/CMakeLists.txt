dlavp_library(driver USES cost quantise PRIVATE_USES match modes search check emit)
