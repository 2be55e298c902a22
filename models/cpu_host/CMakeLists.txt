dlavp_library(cpu_host USES bus abi PRIVATE_USES PkgConfig::LIBELF)
