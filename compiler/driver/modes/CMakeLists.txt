dlavp_library(modes USES network schedule PRIVATE_USES quantise search)
