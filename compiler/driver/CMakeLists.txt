dlavp_library(driver COLD USES cost quantise PRIVATE_USES match modes search check emit)
