dlavp_library(lifelong GLUE USES simulation scenario data PRIVATE_USES bus firmware_images)
