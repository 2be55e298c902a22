dlavp_library(soc COLD USES arch abi cpu_host devices dram interconnect core rtl)
