dlavp_library(soc COLD USES arch abi cpu_host dram interconnect core rtl)
