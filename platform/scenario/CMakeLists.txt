dlavp_library(scenario COLD USES settings data soc driver)
