dlavp_library(workloads COLD USES loadable_host soc timing support PRIVATE_USES bus firmware_images)
