dlavp_library(worker COLD USES processes)
target_compile_definitions(dlavp_worker PRIVATE DLAVP_VERSION="${PROJECT_VERSION}")
