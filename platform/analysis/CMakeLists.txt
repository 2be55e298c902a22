dlavp_library(analysis USES simulation PRIVATE_USES settings)
