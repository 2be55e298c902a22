dlavp_library(modes COLD USES network schedule PRIVATE_USES quantise search)
