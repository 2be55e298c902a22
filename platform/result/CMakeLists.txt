dlavp_library(result GLUE USES analysis scenario nlohmann_json::nlohmann_json)
target_compile_definitions(dlavp_result PRIVATE DLAVP_VERSION="${PROJECT_VERSION}")
dlavp_optimise_lightly(result)
