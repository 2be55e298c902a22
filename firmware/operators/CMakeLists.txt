dlavp_library(operators)
# The float reference spends its time outside convolutions in the element-wise loops here.
target_compile_options(dlavp_operators PRIVATE -ftree-vectorize)
