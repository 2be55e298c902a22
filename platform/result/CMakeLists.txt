dlavp_library(result COLD USES analysis scenario json)
target_compile_definitions(dlavp_result PRIVATE DLAVP_VERSION="${PROJECT_VERSION}")
