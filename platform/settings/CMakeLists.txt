dlavp_library(settings GLUE USES support PRIVATE_USES yaml-cpp)
