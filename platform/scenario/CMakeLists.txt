dlavp_library(scenario COLD USES data result soc driver PRIVATE_USES yaml-cpp)
