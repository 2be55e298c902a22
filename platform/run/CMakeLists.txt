dlavp_library(run GLUE USES result report simulation PRIVATE_USES import reference driver)
