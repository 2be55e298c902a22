dlavp_library(run GLUE USES result report simulation PRIVATE_USES application import kernel reference driver)
