dlavp_library(settings COLD USES support PRIVATE_USES yaml-cpp)
