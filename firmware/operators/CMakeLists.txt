dlavp_library(operators)
