dlavp_library(validate COLD USES arch PRIVATE_USES replay report support nlohmann_json::nlohmann_json ZLIB::ZLIB)
