dlavp_library(lifelong COLD USES workloads scenario data PRIVATE_USES bus firmware_images)
