dlavp_library(scenario GLUE USES settings data system driver)
