dlavp_library(compare USES run PRIVATE_USES driver quantise reference)
