dlavp_library(simulation GLUE USES loadable_host system timing support PRIVATE_USES bus firmware_images)
