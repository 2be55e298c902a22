dlavp_library(datapath USES arch PRIVATE_USES support hwy::hwy)
