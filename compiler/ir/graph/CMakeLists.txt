dlavp_library(graph USES support operators)
