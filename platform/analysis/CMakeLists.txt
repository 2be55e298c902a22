dlavp_library(analysis USES workloads PRIVATE_USES settings)
