dlavp_library(run USES result report simulation PRIVATE_USES import reference driver)
