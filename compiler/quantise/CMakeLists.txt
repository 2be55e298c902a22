dlavp_library(quantise USES network program)
target_compile_options(dlavp_quantise PRIVATE -ftree-vectorize)
