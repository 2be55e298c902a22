dlavp_library(compare GLUE USES run)
