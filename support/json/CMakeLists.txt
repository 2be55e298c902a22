if(DLAVP_PROGRAM)
    dlavp_library(json COLD USES support nlohmann_json::nlohmann_json)
endif()
