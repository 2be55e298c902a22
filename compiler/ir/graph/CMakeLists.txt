dlavp_library(graph COLD USES support operators)
