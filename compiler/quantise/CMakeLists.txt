dlavp_library(quantise USES network program PRIVATE_USES loadable)
target_compile_options(dlavp_quantise PRIVATE -ftree-vectorize)
